"""Every kind of fault on the simulated range: how often and how soon it is named, and with what confidence."""

import argparse
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from printing import Watcher, teach_on
from strikeoff_edge.sources.simulator import FAMILIES, Mount, Range, make_design, meadow
from strikeoff_firmware.diagnosis.remedies import KINDS

# Stripes look the same when they slide along themselves, so these leave nothing to see.
UNSEEN = {("stripes_along", kind) for kind in ("smear", "crooked", "bowed")}
CONFIDENCE_STEPS = (0, 0.6, 0.85, 0.95, 1.01)


def details(kind, random):
    """A fault from near the smallest that must be reported to several times that."""
    size = float(np.exp(random.uniform(0, 1.2)))
    angle = random.uniform(0, 2 * np.pi)
    return {
        "misfit": {"offset_mm": (0.35 * size**2 * np.cos(angle), 0.35 * size**2 * np.sin(angle))},
        "off_shade": {"delta_e": 3.2 * size},
        "stick_in": {"size_mm": 1.1 * size},
        "screen_damage": {"size_mm": 1.1 * size},
        "resist": {"size_mm": 3.2 * size},
        "stain": {"size_mm": 3.2 * size},
    }.get(kind, {})


def trials(family, seed):
    """Each fault with the watcher that saw it."""
    random = np.random.default_rng([seed, len(family)])
    design = meadow(seed) if family == "meadow" else make_design(family, seed, screens=int(random.integers(4, 9)))
    mount = Mount(scale=random.uniform(0.98, 1.02), tilt_deg=random.uniform(-1.5, 1.5))
    job = teach_on(Range(design, mount, seed=seed))
    for number, kind in enumerate(KINDS, 1):
        line = Range(design, mount, seed=100 * seed + number)
        watcher = Watcher(job, line).run(0.5)
        start_mm = line.position_mm + random.uniform(60, 240)
        screen = int(random.integers(len(design.screen_names))) + 1
        fault = line.start(kind, screen=screen, start_mm=start_mm, **details(kind, random))
        if (family, kind) not in UNSEEN:
            yield fault, watcher.run(4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--families", nargs="+", default=["meadow", "scatter"], choices=["meadow", "all", *FAMILIES])
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    families = ["meadow", *FAMILIES] if "all" in options.families else options.families
    turns, claims, extra = defaultdict(list), defaultdict(list), 0
    for family, seed in ((family, seed) for seed in options.seeds for family in families):
        for fault, watcher in trials(family, seed):
            defects = watcher.finish()["defects"]
            truth = (fault.kind, fault.screen)
            said = [event for event in watcher.events if event["type"] == "defect" and event["state"] != "withdrawn"]
            for when, events in (("raised", [e for e in said if e["state"] == "raised"]), ("in the report", defects)):
                claims[when] += [(e["confidence"], (e["kind"], e["screen"]) == truth) for e in events]
            right = [event["seen_mm"] for event in said if (event["kind"], event["screen"]) == truth]
            named = any((defect["kind"], defect["screen"]) == truth for defect in defects)
            first_mm = right[0] if right else watcher.inspector.status()["length_mm"]
            turns[fault.kind].append(
                (first_mm - fault.start_mm) / watcher.line.design.circumference_mm if named else None
            )
            extra += max(len(defects) - 1, 0)
            if options.verbose and (not named or len(defects) > 1):
                keys = ("kind", "screen", "start_mm", "x_mm", "size_mm", "delta_e")
                print(
                    family,
                    seed,
                    truth,
                    round(fault.start_mm),
                    fault.x_mm,
                    round(fault.size_mm, 1),
                    round(fault.delta_e, 1),
                )
                print("   ", len(defects), [[defect[key] for key in keys] for defect in defects[:3]])
    print("kind            named   revolutions until named: median, most")
    for kind, each in turns.items():
        named = [turn for turn in each if turn is not None] or [np.nan]
        print(f"{kind:15} {len(each) - each.count(None):2}/{len(each):<4} {np.median(named):5.2f} {max(named):5.2f}")
    print(f"extra reports: {extra}")
    for when, each in claims.items():
        print(f"confidence as {when}: defects, mean, share right")
        confidence, right = np.array(each).T
        for low, high in pairwise(CONFIDENCE_STEPS):
            if (within := (confidence >= low) & (confidence < high)).any():
                means = f"{confidence[within].mean():.2f}  {right[within].mean():.2f}"
                print(f"{low:.2f} to {min(high, 1):.2f}  {within.sum():6}  {means}")


if __name__ == "__main__":
    main()
