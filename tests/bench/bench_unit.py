"""The unit's memory and threads, and the demo's start: `python tests/bench/bench_unit.py [PART]... [--frames N]`.

A 12-screen job on 1456 x 1088 frames runs through the real unit and link into a real host. A misfit comes and goes
every 200 frames. The unit has a process to itself, and its four frames stand in for the camera's four buffers.
"""

import argparse
import contextlib
import logging
import multiprocessing
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

from link.processes import STRIKEOFF, column, eventually, host_thread, running
from strikeoff_edge.encoding import encode
from strikeoff_edge.errors import InputError
from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.replay import Replay
from strikeoff_edge.unit.runner import Unit
from strikeoff_edge.unit.source import Frame
from strikeoff_host import client

ADVANCE_MM = 320  # Half a revolution, so two frames make an endless loop.
FRAME_S = 0.32
TIMED_FRAMES, REPLAYED_FRAMES = 600, 150


def memory_mb(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def prepare(folder):
    from strikeoff_edge.files.jobfile import read_job_file
    from strikeoff_edge.job import save_job
    from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_job
    from strikeoff_edge.teach.teaching import teach

    design, speed_m_min = make_design("scatter", screens=12, repeats=1), ADVANCE_MM / FRAME_S * 60 / 1000
    line = Range(design, Mount(columns=1456, rows=1088), fps=1 / FRAME_S, speed_m_min=speed_m_min)
    save_job(teach(read_job_file(write_job(line, folder)), line.frames(6)), folder / "bench.job")
    sound = line.frames(2)
    line.start("misfit", 5, start_mm=line.position_mm - 20)
    np.save(folder / "frames.npy", np.array(sound + line.frames(2)))


class Loop:
    live = True

    def __init__(self, folder, count):
        self._frames, self._count = np.load(folder / "frames.npy"), count

    def items(self):
        started_s = time.process_time()
        for number in range(1, self._count + 1):
            yield Frame(self._frames[number % 2 + 2 * (number // 100 % 2)], number * FRAME_S, number * ADVANCE_MM)
            if number % (self._count // 5) == 0:
                print(f"  after {number:7,} frames: {memory_mb('VmRSS'):.1f} MB", flush=True)
        print(f"  peak {memory_mb('VmHWM'):.1f} MB")
        print(f"  {(time.process_time() - started_s) / self._count * 1000:.2f} ms of CPU a frame, in all threads")
        started_s = time.process_time()
        for _ in range(10_000):
            yield Frame(self._frames[0], number * FRAME_S, number * ADVANCE_MM)
        print(f"  {(time.process_time() - started_s) * 100:.1f} us for a frame of cloth already seen")

    def health(self):
        return {"camera": {"state": "ok"}}


class SoundLoop(Loop):
    def __init__(self, folder):
        super().__init__(folder, TIMED_FRAMES)

    def items(self):
        for number in range(1, self._count + 1):
            yield Frame(self._frames[number % 2], number * FRAME_S, number * ADVANCE_MM)


def run_unit(folder, url, count):
    with Uplink(url, "bench", folder / "spool") as link:
        with Unit(UnitConfig(), Loop(folder, count), link, folder / "spool") as unit:
            unit.jobs.load(folder / "bench.job")
            unit.run(threading.Event())
            status = unit.jobs.run.status
            unit.jobs.load(folder / "bench.job")
            print(f"  peak with a change of job, when two are held: {memory_mb('VmHWM'):.1f} MB")
        link.wait_acknowledged()
    print(f"  {status['inspected_mm'] / 1e6:.2f} of {status['length_mm'] / 1e6:.2f} km inspected")


def time_demo(db):
    started_s = time.monotonic()
    with running([*STRIKEOFF, "demo", "--port", 0, "--db", db, "--json"], stdout=subprocess.PIPE) as demo:
        demo.stdout.readline()
        url_s = time.monotonic() - started_s
        eventually(lambda: column(db, "SELECT screen FROM defects WHERE state = 'open' AND screen"))
        print(f"Demo: its URL after {url_s:.1f} s, a blamed screen after {time.monotonic() - started_s:.1f} s")
        demo.terminate()
        demo.wait()


def in_own_process(target, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
    process.start()
    return process


def time_memory(folder, db, url, count):
    print("Unit:", flush=True)
    in_own_process(run_unit, folder, url, count).join()
    print(f"  {column(db, 'SELECT count(*) FROM defects')[0]} defects stored")


def clocks_s():
    """The time, this thread's time on a core and waiting for one, and the whole process's time on cores."""
    running_ns, queued_ns, _ = map(int, Path("/proc/thread-self/schedstat").read_text().split())
    return np.array([time.perf_counter(), running_ns / 1e9, queued_ns / 1e9, time.process_time()])


def run_timed(folder, url, label, recording):
    source = Replay(recording) if recording else SoundLoop(folder)
    with Uplink(url, label, folder / label) as link, Unit(UnitConfig(), source, link, folder / label) as unit:
        unit.jobs.load(folder / "bench.job")
        before_s = clocks_s()
        unit.run(threading.Event())
        wall_ms, own_ms, queued_ms, all_ms = 1000 * (clocks_s() - before_s) / unit.jobs.run.status["frames"]
    print(
        f"{label}: {wall_ms:.2f} ms a frame. The frame thread works {own_ms:.2f}, waits {queued_ms:.2f} for a core and"
        f" {wall_ms - own_ms - queued_ms:.2f} for other threads, which work {all_ms - own_ms:.2f}"
    )


def time_overlap(folder, db, url, _):
    """What the link, encoding and decoding take from the frame thread. It needs two idle cores."""
    in_own_process(run_timed, folder, url, "inspecting", None).join()
    unit = in_own_process(run_timed, folder, url, "teaching too", None)
    while unit.is_alive():
        with contextlib.suppress(InputError):
            teach = {"command": "teach", "frames": 4, "mm_per_pixel": 0.4}
            client.send_command(db, "teaching too", teach, timeout_s=2)
        time.sleep(0.01)
    for suffix in (".jpg", ".png"):
        (recording := folder / suffix).mkdir()
        for number, pixels in enumerate(np.load(folder / "frames.npy")[:2]):
            (recording / f"{number}{suffix}").write_bytes(encode(pixels, suffix))
        for number in range(2, REPLAYED_FRAMES):
            (recording / f"{number}{suffix}").hardlink_to(recording / f"{number % 2}{suffix}")
        in_own_process(run_timed, folder, url, f"replaying {suffix}", recording).join()


def main():
    parts = {"memory": time_memory, "overlap": time_overlap}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["demo", *parts], help="demo, memory or overlap; by default all")
    parser.add_argument("--frames", type=int, default=2000, help="for memory")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "demo" in options.parts:
            time_demo(folder / "demo.db")
        prepare(folder)
        with host_thread(folder / "mill.db") as host:
            for name in [name for name in parts if name in options.parts]:
                parts[name](folder, folder / "mill.db", host.link_urls[0], options.frames)


if __name__ == "__main__":
    main()
