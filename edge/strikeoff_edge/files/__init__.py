"""Reads the files that users bring: job files, separations, frames and scans."""
