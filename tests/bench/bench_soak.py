"""Sound simulated cloth with all that a real range does to it: no defect may be raised, in flat memory."""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from printing import teach_on
from strikeoff_edge import Inspector
from strikeoff_edge.sources.simulator import FAMILIES, Cloth, Mount, Range, make_design, meadow

FRAMES_BETWEEN_UPSETS = 150


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


def upset(line, random):
    """The frames of one stop, crawl, gap or nuisance."""
    full, what = line.speed_m_min, random.choice(["stop", "crawl", "drop", "blur", "dark", "leader", "lens"])
    if what in ("stop", "crawl"):
        for share in [0.8, 0.6, 0.4, 0.2] + [0.03 * (what == "crawl")] * 12 + [0.2, 0.4, 0.6, 0.8, 1]:
            line.speed_m_min = share * full
            yield line.time_s, line.frame()
    elif what == "drop":
        line.drop(int(random.integers(1, 6)))
    elif what in ("blur", "dark"):
        for _ in range(random.integers(1, 6)):
            yield line.time_s, line.frame(**{"blur": {"blur_mm": random.uniform(2, 8)}, "dark": {"light": 0.03}}[what])
    else:
        fault = line.start("blank" if what == "leader" else "lens_lint")
        for _ in range(10):
            yield line.time_s, line.frame()
        line.put_right(fault)


def soak(family, seed, length_m):
    random = np.random.default_rng(seed)
    design = meadow(seed) if family == "meadow" else make_design(family, seed, screens=6)
    mount = Mount(quarter_turns=seed % 4, mirror=bool(seed // 2 % 2), across_mm=-20 * (seed % 2))
    line = Range(design, mount, Cloth(width_mm=1500), seed=seed)
    inspector, counts, memory = Inspector(teach_on(line), most_listed=0), Counter(), []
    zero_mm = line.position_mm
    while line.position_mm - zero_mm < 1000 * length_m:
        steady = ((line.time_s, line.frame()) for _ in range(FRAMES_BETWEEN_UPSETS))
        for frames in (steady, upset(line, random)):
            for time_s, frame in frames:
                for event in inspector.feed(frame, time_s):
                    if event.get("state", "raised") == "raised":
                        counts[
                            f"{event['type']}: {event.get('kind') or event.get('reason') or event.get('code', '')}"
                        ] += 1
        memory.append(resident_mb())
    status = inspector.status()
    counted_m, true_m = status["length_mm"] / 1000, (line.position_mm - zero_mm) / 1000
    lengths = f"{counted_m:.0f} m ({true_m:.0f} m true), {status['inspected_mm'] / 1000:.0f} inspected"
    print(
        f"{family}: {lengths}; {memory[len(memory) // 4]:.0f} MB early, {memory[-1]:.0f} at the end;",
        dict(counts),
        flush=True,
    )
    return sum(count for name, count in counts.items() if name.startswith(("defect", "bands")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metres", type=float, default=400, help="in all, shared between the designs")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    families = ["meadow", *FAMILIES]
    raised = sum(
        soak(family, options.seed + number, options.metres / len(families)) for number, family in enumerate(families)
    )
    print(f"defects and bands raised: {raised}")


if __name__ == "__main__":
    main()
