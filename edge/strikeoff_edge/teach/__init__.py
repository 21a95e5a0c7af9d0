"""Builds a taught job from separations and frames of good print."""
