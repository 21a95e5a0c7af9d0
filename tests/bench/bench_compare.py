"""How well and how fast `compare` works.

    python tests/bench/bench_compare.py [FOLDER] [--batches 04,12] [--seed N] [--photos N]

FOLDER holds NAME_good.jpg, NAME_suspect.jpg and labels.csv (pair, kind, x0, y0, x1, y1; kind "none" is sound). The
part of NAME before the underscore is its batch. The labelled pairs are scored, and then faults planted in the good
photos of each batch, against the photo itself and against its sound partner.
With no folder, faults are planted in drawn prints.
"""

import argparse
import csv
import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from strikeoff_edge.compare.defects import gap_px
from strikeoff_edge.compare.photos import compare_photos
from strikeoff_edge.files.images import read_image

sys.path.insert(0, str(Path(__file__).parents[1]))
from planting import PLANTERS, drawn_print, hatched_pair, photograph_again, with_grain

CROP_PX = 80


class Tally:
    def __init__(self):
        self.cases, self.seconds = defaultdict(list), []

    def add(self, name, kind, box, good, suspect):
        """Found: one of the three surest defects touches the box. Named: the surest also has the right kind."""
        start = time.process_time()
        comparison = compare_photos(good, suspect)
        self.seconds.append(time.process_time() - start)
        surest = comparison.defects[:3]
        found = any(kind in ("none", "misfit") or gap_px(defect.box, box) < 0 for defect in surest)
        self.cases[name].append((found, found and surest[0].kind == kind, not comparison.matched))

    def show(self, title):
        print(f"\n{title:28}{'cases':>7}{'reported':>10}{'named':>7}{'refused':>9}")
        for name, cases in sorted(self.cases.items()):
            reported, named, refused = np.sum(cases, 0)
            print(f"  {name:26}{len(cases):7}{reported:10}{named:7}{refused:9}")
        if not self.seconds:
            return
        median_ms, most_ms = 1000 * np.median(self.seconds), 1000 * max(self.seconds)
        print(f"  CPU time for a pair: median {median_ms:.0f} ms, most {most_ms:.0f} ms")


def read_pair(folder, row):
    return [read_image(folder / f"{row['pair']}_{side}.jpg").pixels for side in ("good", "suspect")]


def labelled(folder, rows, rng):
    """Both photos lose a random border, because labelled boxes mostly sit in the middle."""
    tally = Tally()
    for row in rows:
        good, suspect = read_pair(folder, row)
        box = np.array([int(row[key]) for key in ("x0", "y0", "x1", "y1")])
        cut = rng.integers(0, CROP_PX + 1, 2)
        left, top = np.minimum(cut, np.maximum(box[:2], 0))
        right, bottom = np.clip(suspect.shape[1::-1] - box[2:], 0, CROP_PX - cut)
        good, suspect = (
            photo[top : photo.shape[0] - bottom, left : photo.shape[1] - right] for photo in (good, suspect)
        )
        tally.add(row["kind"], row["kind"], box - (left, top, left, top), good, suspect)
    tally.show("Labelled pairs")


def planted(photos, rng):
    tally = Tally()
    for photo in photos:
        tally.add("none", "none", None, photograph_again(photo, rng), with_grain(photo, rng))
        for name, plant in PLANTERS.items():
            if fault := plant(photo, rng):
                tally.add(name, name.split()[0], fault[1], photograph_again(photo, rng), with_grain(fault[0], rng))
        good, suspect = hatched_pair(photo, rng)
        tally.add("misfit in hatching", "misfit", None, photograph_again(good, rng), with_grain(suspect, rng))
    tally.show("Planted in one photo")


def planted_in_pairs(pairs, rng):
    """Two photos of sound print differ more than one does from itself. Only pairs that pass as sound are used."""
    tally = Tally()
    for good, other in pairs:
        before = compare_photos(other, good)
        for name, plant in PLANTERS.items() if before.inspected_share > 0.85 and not before.defects else ():
            if fault := plant(good, rng):
                tally.add(name, name.split()[0], fault[1], other, fault[0])
    tally.show("Planted in a sound pair")


def large(rng):
    sharp = drawn_print(0, (3000, 4000))
    soft = cv2.resize(drawn_print(0, (750, 1000)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
    print()
    for name, photo, grain_levels in (("sharp", sharp, 5), ("soft", soft, 1)):
        good, suspect = with_grain(photo[8:, 5:], rng, grain_levels), with_grain(photo, rng, grain_levels)
        start = time.process_time()
        comparison = compare_photos(good, suspect)
        seconds = time.process_time() - start
        print(f"12 Mpixel, {name}: {seconds:.2f} s of CPU, {len(comparison.defects)} defects on sound print")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--batches", type=lambda text: text.split(","), help="only these")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--photos", type=int, default=4, help="good photos of each batch to plant faults in")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(options.seed)
    if options.folder is None:
        planted([drawn_print(options.seed * 100 + number) for number in range(5 * options.photos)], rng)
        large(rng)
        return
    batches = defaultdict(list)
    with (options.folder / "labels.csv").open() as labels:
        for row in csv.DictReader(labels):
            batches[row["pair"].split("_")[0]].append(row)
    chosen = [batches[name] for name in options.batches or batches]
    labelled(options.folder, [row for rows in chosen for row in rows], rng)
    picks = [rows[index] for rows in chosen for index in rng.permutation(len(rows))[: options.photos]]
    planted([read_pair(options.folder, row)[0] for row in picks], rng)
    if sound := [row for rows in chosen for row in rows if row["kind"] == "none"]:
        planted_in_pairs([read_pair(options.folder, row) for row in sound], rng)


if __name__ == "__main__":
    main()
