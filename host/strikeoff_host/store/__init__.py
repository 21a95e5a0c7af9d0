"""The database: its schema, and every change to it. Only the one writer calls these functions."""
