"""Runs the worker. Reading separations and teaching take seconds and gigabytes, which no page should share."""

import contextlib
import json
import logging
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError

LONGEST_S = 900
_POLL_S = 0.1
_turns = threading.BoundedSemaphore(min(os.cpu_count() or 1, 4))
# The worker's errors speak of job files and options. In the browser the same things are fields.
_IN_THE_BROWSER = (
    (r"put `dpi = .*", "type it in the Resolution field"),
    (r"give --circumference", "type the screens' circumference"),
    (r"add `negative = true`.*", "tick Negative for it on the design's page"),
    (r"circumference_mm = (\S+?);", r"the circumference of \1 mm;"),
    (r"that mm_per_pixel and", "that the unit's scale and"),
    (r"in a folder of its own", "in an upload of its own"),
    (r" in this folder", " among these files"),
)

log = logging.getLogger("strikeoff.jobs")


def run_worker(
    task: str, request: dict[str, Any], own: Sequence[Path], cancelled: threading.Event | None = None
) -> Any:
    """The worker's result. Its errors are InputError, without the host's `own` folders in them."""
    command, pipe = [sys.executable, "-P", "-m", "strikeoff_host.jobs.worker", task], subprocess.PIPE
    # Teaching's matrices are small, and threads that spin on a shared core make it five times slower.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with _turns, subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env) as process:
        try:
            answer, trouble = _wait(process, json.dumps(request).encode(), cancelled or threading.Event())
        finally:
            process.kill()
    if process.returncode:
        log.error("The %s process ended with status %s: %s", task, process.returncode, trouble.decode(errors="replace"))
        cause = (
            "it was killed, perhaps for want of memory" if process.returncode < 0 else "the host's log has the cause"
        )
        raise InputError(f"The host could not finish this: {cause}")
    found = json.loads(answer)
    if "error" in found:
        raise InputError(_reworded(found["error"], own))
    return found["result"]


def _wait(process: subprocess.Popen[bytes], request: bytes | None, cancelled: threading.Event) -> tuple[bytes, bytes]:
    deadline_s = time.monotonic() + LONGEST_S
    while time.monotonic() < deadline_s:
        if cancelled.is_set():
            raise CancelledError
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(request, _POLL_S)
        request = None
    raise InputError(f"The host gave up after {LONGEST_S // 60} minutes; try one repeat of the design")


def _reworded(message: str, own: Sequence[Path]) -> str:
    for folder in own:
        message = re.sub(re.escape(str(folder)) + r"(/films)?(/job\.toml: |: |/)?", "", message)
    for pattern, words in _IN_THE_BROWSER:
        message = re.sub(pattern, words, message)
    return message
