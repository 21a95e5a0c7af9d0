"""Everything above the pixels. Runs unchanged on MicroPython, and does no I/O of its own making."""
