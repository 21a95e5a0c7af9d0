"""From the units' links into the database."""
