"""A unit to be killed: `sender.py URL SPOOL RUN COUNT` prints a dot for each event that the outbox has taken."""

import os
import sys
import time
from pathlib import Path

from strikeoff_edge.link.uplink import Uplink

url, spool, run, count = sys.argv[1:]
with Uplink(url, "unit", Path(spool)) as link:
    for n in range(int(count)):
        link.send_event({"type": "uninspected", "run": run, "start_mm": n, "end_mm": n + 1, "reason": "dropped"})
        os.write(1, b".")
        time.sleep(0.002)
    link.wait_acknowledged()
