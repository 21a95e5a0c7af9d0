"""The frame path beside an OpenCV baseline and a plain copy; threads, many screens, the palette lookup and teaching."""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from opencv_baseline import Baseline
from PIL import Image

from strikeoff_edge import pace
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.sources.simulator import write_job
from strikeoff_edge.teach.teaching import teach
from strikeoff_kernels.palette import palettize

SIZES = {"small": (728, 544, 0.4), "imx296": (1456, 1088, 0.3), "imx477": (4056, 3040, 0.15)}


def frame_path(name, seed):
    trial = pace.prepare(*SIZES[name], screens=8, seed=seed)
    print(f"{name}: teaching 8 screens took {trial.teach_s:.1f} s")
    sound = trial.frames(20)
    baseline = Baseline(trial.job)
    opencv_s, copy_s = pace.time_each(lambda: baseline.feed, sound[:6]).mean(), pace.time_copy(sound).mean()

    def show(label, seconds):
        mean_s = seconds.mean()
        times = f"median {1e3 * np.median(seconds):.2f} ms, mean {1e3 * mean_s:.2f}, worst {1e3 * seconds.max():.1f}"
        print(f"  {label}: {times}; {opencv_s / mean_s:.1f} times as fast as OpenCV; {mean_s / copy_s:.1f} copies")

    alone = pace.time_inspection(trial.job, sound)
    show("sound", alone)
    print(f"  two threads: {alone.mean() / pace.time_inspection(trial.job, sound, 2).mean():.2f} times as fast")
    show(
        "three frames of another print",
        pace.time_inspection(trial.job, [*sound[:3], *[sound[0][::-1, ::-1].copy()] * 3, *sound[6:9]]),
    )
    palette_lookup(trial.job, sound[0])
    del sound
    trial.line.start("misfit", screen=2, offset_mm=(0.6, 1.1))
    show("as a misfit begins", pace.time_inspection(trial.job, trial.frames(20)))
    return np.median(alone)


def palette_lookup(job, frame):
    palette = Image.new("P", (1, 1))
    palette.putpalette(job.grain.palette.tobytes())
    image = Image.fromarray(frame)
    ours = pace.time_each(lambda: lambda pixels: palettize(pixels, job.grain.table), [frame])[0]
    theirs = pace.time_each(lambda: lambda _: image.quantize(palette=palette, dither=Image.Dither.NONE), [frame])[0]
    pixels = frame.reshape(-1, 3)[::97]
    distances = np.linalg.norm(pixels[:, None].astype(np.float32) - job.grain.palette, axis=2)
    extra = distances[np.arange(len(pixels)), palettize(pixels, job.grain.table)] - distances.min(1)
    error = f"{extra.mean():.2f} levels further than the nearest on average, {extra.max():.1f} at most"
    print(
        f"  palette of {len(job.grain.palette)}: {1e3 * ours:.2f} ms, {theirs / ours:.1f} times Pillow's speed; {error}"
    )


def wide_job(seed):
    """Sixteen screens of 640 x 1,800 mm at 508 dpi: the simulator's repeat, tiled and enlarged."""
    trial = pace.prepare(*SIZES["imx296"], screens=16, seed=seed)
    good, (across_mm, along_mm) = trial.frames(10), trial.line.design.repeat_mm
    with tempfile.TemporaryDirectory() as folder:
        job_file = read_job_file(write_job(trial.line, Path(folder)))
        for screen in job_file.screens:
            with Image.open(screen.file) as image:
                repeat = np.asarray(image.convert("L").resize((round(20 * across_mm), round(20 * along_mm)))) > 127
            film = np.tile(repeat, (round(640 / along_mm), round(1800 / across_mm)))
            Image.frombytes("1", film.shape[::-1], np.packbits(film, 1)).save(
                screen.file, dpi=(508, 508), compression="group4"
            )
        size = f"{film.shape[0] / 20:.0f} x {film.shape[1] / 20:.0f} mm"
        del trial, film
        start_s = time.perf_counter()
        teach(job_file, good)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"teaching 16 screens of {size} at 508 dpi: {time.perf_counter() - start_s:.1f} s, peak {peak_mb:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", default=["small", "imx296"], choices=SIZES)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--wide-job", action="store_true", help="only teach the largest usual job")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.wide_job:
        sys.exit(wide_job(options.seed))
    medians = {name: frame_path(name, options.seed) for name in options.sizes}
    if "imx296" in medians:
        trial = pace.prepare(*SIZES["imx296"], screens=24, seed=options.seed)
        cost = np.median(pace.time_inspection(trial.job, trial.frames(20))) / medians["imx296"]
        print(f"24 screens cost {cost:.2f} times what 8 do")


if __name__ == "__main__":
    main()
