"""`strikeoff host`: the one writer, and what runs beside it."""
