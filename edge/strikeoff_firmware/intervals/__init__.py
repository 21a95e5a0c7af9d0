"""Finds the repeat among band positions and tests it against chance: the `auto` method."""
