"""Teaching from good frames alone: the light, the repeat, one picture of it, and its colours as layers."""
