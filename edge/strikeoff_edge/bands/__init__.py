"""Bands across a page or a running web: finding them, measuring their repeat and naming the roller."""
