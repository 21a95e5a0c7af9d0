"""`strikeoff inspect` on a folder, beside a process that only decodes it with OpenCV on every core."""

import argparse
import tempfile
from pathlib import Path

import PIL.Image
from measured import STRIKEOFF, measure

from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_job

# Columns, rows, mm a pixel and frames.
SIZES = {"small": (728, 544, 0.4, 300), "imx296": (1456, 1088, 0.3, 100), "imx477": (4056, 3040, 0.15, 20)}
FORMATS = {"png": {"compress_level": 1}, "jpg": {"quality": 92}, "bmp": {}, "tif": {}}
ONLY_DECODE = """
import os, sys, cv2
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    list(pool.map(lambda entry: cv2.imread(entry.path).shape, os.scandir(sys.argv[1])))
"""


def record(folder, size, formats, seed):
    columns, rows, mm_per_pixel, count = SIZES[size]
    line = Range(make_design("scatter", seed, 8), Mount(columns, rows, mm_per_pixel), seed=seed)
    good = max(round(3 * line.design.circumference_mm / line.advance_mm), 5)
    for number in range(good + count):
        frame = PIL.Image.fromarray(line.frame())
        for suffix in formats:
            run = folder / (f"good-{suffix}" if number < good else suffix)
            run.mkdir(parents=True, exist_ok=True)
            frame.save(run / f"{number}.{suffix}", **FORMATS[suffix])
    job_file = write_job(line, folder / "design")
    for suffix in formats:
        measure(
            STRIKEOFF, "teach", job_file, "--frames", folder / f"good-{suffix}", "--output", folder / f"{suffix}.job"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", default=["imx296"], choices=SIZES)
    parser.add_argument("--formats", nargs="*", default=list(FORMATS), choices=FORMATS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=2, help="the quickest counts")
    parser.add_argument("--keep", type=Path, help="a folder in which the frames are kept for the next run")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / f"{size}-{options.seed}"
            if not all((folder / f"{suffix}.job").exists() for suffix in options.formats):
                record(folder, size, options.formats, options.seed)
            print("{0} x {1}, {3} frames".format(*SIZES[size]))
            for suffix in options.formats:
                runs, job = range(options.runs), folder / f"{suffix}.job"
                ours = min(measure(STRIKEOFF, "inspect", job, folder / suffix, "--json") for _ in runs)
                decoding = min(measure(ONLY_DECODE, folder / suffix) for _ in runs)
                print(f"  {suffix}: {ours}; decoding alone {decoding}; {ours.wall_s / decoding.wall_s:.2f} times")


if __name__ == "__main__":
    main()
