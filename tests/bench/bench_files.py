"""Time and memory to read separations, frames and scans: `python tests/bench/bench_files.py [SCREENS]`."""

import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from strikeoff_edge.files.images import read_image
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.files.newjob import format_job
from strikeoff_edge.files.separations import load_separations
from strikeoff_edge.sources.folder import read_frames
from strikeoff_edge.sources.simulator import Mount, Range, meadow

FRAMES = 40


def write_films(folder, screens):
    """640 x 1,800 mm at 508 dpi, in Group 4. The six films of the demo design take turns."""
    for index, cover in enumerate(meadow().covers):
        tile = PIL.Image.fromarray(cv2.resize(cover, None, fx=4, fy=4) < 128)
        film = PIL.Image.new("1", (36_000, 12_800))
        for left in range(0, film.width, tile.width):
            for top in (0, tile.height):
                film.paste(tile, (left, top))
        film.save(folder / f"{index}.tif", compression="group4", dpi=(508, 508))
    for index in range(6, screens):
        (folder / f"{index}.tif").hardlink_to(folder / f"{index % 6}.tif")
    entries = [{"file": f"{index}.tif"} for index in range(screens)]
    (folder / "job.toml").write_text(format_job({"circumference_mm": 640}, {"mm_per_pixel": 0.4}, entries))


def separations(path):
    load_separations(read_job_file(path), 0.4)


def frames(path):
    for _ in read_frames([path] * FRAMES):
        pass


def frames_with_opencv(path):
    for _ in range(FRAMES):
        cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def scan(path):
    read_image(path)


def scan_with_pillow(path):
    with PIL.Image.open(path) as image:
        image.load()


def measure(work, path):
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    work(path)
    peak_mb = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    return time.perf_counter() - wall_s, time.process_time() - cpu_s, peak_mb


def report(label, work, path, count=1):
    """The quickest of three runs, each in a new process so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        wall_s, cpu_s, peak_mb = min(pool.map(measure, [work] * 3, [path] * 3))
    print(f"{label:44} {1000 * wall_s / count:8.1f} ms, {1000 * cpu_s / count:8.1f} ms of processor, {peak_mb:4.0f} MB")


def main():
    screens = int(sys.argv[1]) if len(sys.argv) > 1 else 16
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_films(folder, screens)
        report(f"{screens} screens of 640 x 1,800 mm at 508 dpi", separations, folder / "job.toml")
        frame = PIL.Image.fromarray(Range(meadow(), Mount(1456, 1088)).frame())
        for suffix in ("png", "jpg", "tif", "bmp"):
            frame.save(path := folder / f"frame.{suffix}")
            report(f"1456 x 1088 {suffix} frame", frames, path, FRAMES)
            report("  OpenCV's imread", frames_with_opencv, path, FRAMES)
        page = PIL.Image.fromarray(np.tile(frame, (7, 4, 1))[:7016, :4961])
        for suffix in ("jpg", "pdf"):
            page.save(path := folder / f"scan.{suffix}", dpi=(600, 600))
            report(f"A4 {suffix} scan at 600 dpi", scan, path)
        report("  the jpg, only loaded by Pillow", scan_with_pillow, folder / "scan.jpg")


if __name__ == "__main__":
    main()
