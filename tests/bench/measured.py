"""Runs Python in a process of its own, and says what it cost."""

import re
import subprocess
import sys
import time
from typing import NamedTuple

STRIKEOFF = "from strikeoff_host.cli import main; main()"
# The peak that `wait4` gives would include this process's own, which a child inherits.
_AT_EXIT = """
import atexit, time
atexit.register(lambda: print(f"Processor: {time.process_time()}", open("/proc/self/status").read()))
"""


class Cost(NamedTuple):
    wall_s: float
    processor_s: float
    peak_mb: float

    def __str__(self):
        return f"{self.wall_s:.2f} s, {self.processor_s:.2f} s of processor, peak {self.peak_mb:.0f} MB"


def measure(code, *arguments):
    """Start-up is included."""
    start_s = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", _AT_EXIT + code, *map(str, arguments)], text=True)
    processor_s, peak_kb = (float(re.search(rf"{key}:\s*([\d.]+)", said)[1]) for key in ("Processor", "VmHWM"))
    return Cost(time.perf_counter() - start_s, processor_s, peak_kb / 1024)
