"""Set-up with no good print: a scripted operator who only follows the advice, on designs with every screen out."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from printing import Watcher, teach_on
from strikeoff_edge.sources.simulator import Mount, Range, make_design

FAMILIES = ("scatter", "blotch", "half_drop", "tonal", "sparse")
CORRECTIONS = 2


def follow(line, screen):
    """Does as the words say. The operator stands at the left of the web."""
    across = along = 0.0
    if found := re.search(r"(advance|retard) ([\d.]+) mm", screen["advice"] or ""):
        along = float(found[2]) * (-1 if found[1] == "advance" else 1)
    if found := re.search(r"move ([\d.]+) mm (toward|away)", screen["advice"] or ""):
        across = float(found[1]) * (-1 if found[2] == "toward" else 1)
    line.adjust(screen["screen"], across, along)


def set_up(seed, most_mm, lifted):
    """How far the worst screen is from the screens' common place after each correction."""
    random = np.random.default_rng(seed)
    design, mirror = make_design(FAMILIES[seed % 5], seed, screens=int(random.integers(4, 9))), bool(seed % 2)
    line = Range(
        design, Mount(scale=random.uniform(0.98, 1.02), tilt_deg=random.uniform(-1, 1), mirror=mirror), seed=seed
    )
    screens = range(1, len(design.screen_names) + 1)
    for screen in screens:
        length, angle = most_mm * random.uniform() ** 0.5, random.uniform(0, 2 * np.pi)
        line.adjust(screen, length * np.cos(angle), length * np.sin(angle))
    absent = [
        line.start("missing", screen=int(screen), start_mm=0)
        for screen in random.choice(screens, lifted, replace=False)
    ]
    line.frames(2)
    job = teach_on(line, turns=2)
    watcher = Watcher(
        job, line, settings=replace(job.settings, mode="setup", operator_side="right" if mirror else "left")
    )
    for fault in absent:
        line.put_right(fault)
    worst = []
    for _ in range(CORRECTIONS):
        for screen in watcher.run(2 + bool(absent)).inspector.status()["screens"]:
            follow(line, screen)
        watcher.run(0.5)
        errors = np.array([line.register_mm(screen)[:2] for screen in screens])
        worst.append(float(np.hypot(*(errors - np.median(errors, 0)).T).max()))
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--most-mm", type=float, default=5)
    parser.add_argument("--lifted", type=int, default=0, help="screens that start printing only after teaching")
    options = parser.parse_args()
    within = 0
    for seed in range(options.first_seed, options.first_seed + options.designs):
        try:
            worst = set_up(seed, options.most_mm, options.lifted)
        except ValueError as error:
            print(f"{FAMILIES[seed % 5]} {seed}: {error}", flush=True)
            continue
        within += worst[-1] <= 0.15
        print(
            f"{FAMILIES[seed % 5]} {seed}: worst screen after each correction",
            *(f"{each:.2f}" for each in worst),
            "mm",
            flush=True,
        )
    print(f"within 0.15 mm after {CORRECTIONS} corrections: {within} of {options.designs}")


if __name__ == "__main__":
    main()
