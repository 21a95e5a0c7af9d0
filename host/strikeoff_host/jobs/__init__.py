"""Designs, teaching on the host, and changing the job of a whole range."""
