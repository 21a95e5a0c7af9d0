"""What the simulated range costs, in processor time on one core: `python tests/bench/bench_simulator.py`."""

import time

import cv2

from strikeoff_edge.sources.simulator import Mount, Range, make_design, meadow, small_range


def timed(label, work, count=1):
    start_s = time.process_time()
    for _ in range(count):
        result = work()
    print(f"{label:36} {1000 * (time.process_time() - start_s) / count:7.1f} ms")
    return result


def time_frames(label, line, fault=None):
    if fault:
        line.start(fault, 3)
    line.frames(12)
    timed(label, line.frame, 40)


def main():
    cv2.setNumThreads(1)
    design = timed("Drawing Meadow", meadow)
    timed("Drawing 24 screens", lambda: make_design("scatter", screens=24))
    time_frames("320 x 240 frame", small_range())
    time_frames("1456 x 1088 frame", Range(design, Mount(1456, 1088)))
    for fault in (None, "misfit", "bands", "drift", "scabby"):
        time_frames(f"728 x 544 frame, {fault or 'sound'}", Range(design), fault)


if __name__ == "__main__":
    main()
