"""The frame path beside an OpenCV baseline and a plain copy; threads, loss of lock and many screens."""

import argparse

import cv2
import numpy as np
from opencv_baseline import Baseline

from strikeoff_edge import pace
from strikeoff_edge.inspection.blots import BlotFinder
from strikeoff_edge.inspection.follow import Follower
from strikeoff_kernels.view import View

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
    whole = alone.mean() / pace.time_inspection(trial.job, sound, 2).mean()
    fused = time_scan(trial.job, sound, 1) / time_scan(trial.job, sound, 2)
    print(f"  two threads: {whole:.2f} times as fast, and the fused pass alone {fused:.2f} times")
    show(
        "three frames of another print",
        pace.time_inspection(trial.job, [*sound[:3], *[sound[0][::-1, ::-1].copy()] * 3, *sound[6:9]]),
    )
    del sound
    trial.line.start("misfit", screen=2, offset_mm=(0.6, 1.1))
    show("as a misfit begins", pace.time_inspection(trial.job, trial.frames(20)))
    return np.median(alone)


def time_scan(job, frames, threads):
    follower = Follower(job)
    finder, views = BlotFinder(follower.reference, threads), []
    for frame in frames:
        follower.odometer.step(None, None)
        follower.follow(view := follower.tracker.view(frame))
        views.append(View(view.frame, view.field.copy(), view.gain.copy(), view.watched, job.period))
    return pace.time_each(lambda: finder.scan, views).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", default=["small", "imx296"], choices=SIZES)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    medians = {name: frame_path(name, options.seed) for name in options.sizes}
    if "imx296" in medians:
        trial = pace.prepare(*SIZES["imx296"], screens=24, seed=options.seed)
        cost = np.median(pace.time_inspection(trial.job, trial.frames(20))) / medians["imx296"]
        print(f"24 screens cost {cost:.2f} times what 8 do")


if __name__ == "__main__":
    main()
