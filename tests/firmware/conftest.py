"""These tests also run under MicroPython (see run.py), where helpers are imported by their bare names."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent))
