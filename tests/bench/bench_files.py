"""Processor time to decode one frame or scan, beside OpenCV's `imread`."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from bench_inspect import FORMATS, SIZES

from strikeoff_edge.files.images import read_image
from strikeoff_edge.sources.simulator import Mount, Range, meadow

RUNS = 9


def median_ms(read, path):
    times_s = []
    for _ in range(RUNS):
        start_s = time.process_time()
        read(str(path))
        times_s.append(time.process_time() - start_s)
    return 1e3 * np.median(times_s)


def report(picture, path, **options):
    picture.save(path, **options)
    opencv = "" if path.suffix == ".pdf" else f"; OpenCV {median_ms(cv2.imread, path):.2f} ms"
    print(f"{picture.width} x {picture.height} {path.suffix[1:]}: {median_ms(read_image, path):.2f} ms{opencv}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for columns, rows, mm_per_pixel, _ in SIZES.values():
            frame = Range(meadow(), Mount(columns, rows, mm_per_pixel)).frame()
            for suffix, options in FORMATS.items():
                report(PIL.Image.fromarray(frame), Path(folder, f"frame.{suffix}"), **options)
        a4_at_600_dpi = PIL.Image.fromarray(np.tile(frame, (3, 2, 1))[:7016, :4961])
        for suffix in ("jpg", "pdf"):
            report(a4_at_600_dpi, Path(folder, f"scan.{suffix}"), dpi=(600, 600))


if __name__ == "__main__":
    main()
