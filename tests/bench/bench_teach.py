"""Time and peak memory of `strikeoff teach` alone, for 16 screens of 640 x 1,800 mm at 508 dpi."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pyvips
from measured import STRIKEOFF, measure

from strikeoff_edge.files.newjob import format_job
from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_frames

WIDTH_MM, PIXELS_PER_MM = 1800, 20
FORMS = {
    "group4": {"compression": "ccittfax4", "bitdepth": 1, "miniswhite": True},
    "grey": {"compression": "lzw", "predictor": "none"},
    "grey-deflate": {"compression": "deflate", "predictor": "none", "level": 1},
}


def write_films(design, folder, form):
    """The simulator's repeat, enlarged and tiled. Teaching is not told that the film repeats."""
    across_mm, along_mm = design.repeat_mm
    size = round(PIXELS_PER_MM * across_mm), round(PIXELS_PER_MM * along_mm)
    for number, cover in enumerate(design.covers):
        repeat = pyvips.Image.new_from_array(cv2.resize(~cover, size), interpretation="b-w")
        film = repeat.replicate(int(np.ceil(WIDTH_MM / across_mm)), design.repeats)
        film.tiffsave(folder / f"{number}.tif", xres=PIXELS_PER_MM, yres=PIXELS_PER_MM, **FORMS[form])
    return film.height / PIXELS_PER_MM, film.width / PIXELS_PER_MM


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="*", default=["group4"], choices=FORMS)
    parser.add_argument("--screens", type=int, default=16)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder in which the files are kept for the next run")
    options = parser.parse_args()
    line = Range(make_design("scatter", options.seed, options.screens), Mount(1456, 1088, 0.3), seed=options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        good = write_frames(line.frames(10), Path(scratch) / "good")
        for form in options.forms:
            folder = (options.keep or Path(scratch)) / f"{form}-{options.screens}-{options.seed}"
            if not (folder / "job.toml").exists():
                folder.mkdir(parents=True, exist_ok=True)
                print("Films of {:.0f} x {:.0f} mm".format(*write_films(line.design, folder, form)))
                screens = [{"file": f"{number}.tif"} for number in range(options.screens)]
                (folder / "job.toml").write_text(format_job({"circumference_mm": 640}, {"mm_per_pixel": 0.3}, screens))
            cost = measure(STRIKEOFF, "teach", folder / "job.toml", "--frames", good, "--output", folder / "a.job")
            print(f"{form}: {cost}")


if __name__ == "__main__":
    main()
