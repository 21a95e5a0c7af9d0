"""Speed, memory and accuracy of the band finder: `python tests/bench/bench_bands.py [lists|search|scan|web]...`"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from bands.residuals import frames, marks, strays
from bands.scans import positions, roller, save, scan
from strikeoff_edge.bands.positions import judge_lists
from strikeoff_edge.bands.report import analyse_file
from strikeoff_edge.bands.web import WebBands
from strikeoff_edge.files.images import read_image

METHODS = ("histogram", "cost", "synthetic", "auto")


def cpu_s(work, repeats=3):
    """The least CPU time of several tries."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def lists(count=200):
    rng = np.random.default_rng(0)
    truths = rng.uniform(25, 45, count)
    periodic = [positions(rng, interval_mm, rng.integers(1, 8)).tolist() for interval_mm in truths]
    scattered = [positions(rng, None, rng.integers(0, 13)).tolist() for _ in range(count)]
    for method in METHODS:
        found = np.array([judge_lists([bands], method)[0]["interval_mm"] or 0 for bands in periodic + scattered])
        right, claimed = np.mean(np.abs(found[:count] / truths - 1) <= 0.02), np.mean(found[count:] > 0)
        print(f"{method:10} within 2 %: {right:.1%}   claimed where none is: {claimed:.1%}")


def search():
    rng = np.random.default_rng(0)
    for method, count in (("auto", 30), ("auto", 300), ("auto", 2000), ("cost", 40), ("synthetic", 40), ("cost", 60)):
        length_mm, third = 10.0 * count, count // 3
        kinds = {
            "scattered": positions(rng, None, count, length_mm),
            "one roller": positions(rng, 34, 0, 34 * count, 1),
            "with strays": positions(rng, 34, third, 34 * (count - third), 1),
            "two rollers": np.r_[positions(rng, 34, third, 34 * third, 1), positions(rng, 29, 0, 29 * third, 1)],
        }
        times = {
            kind: cpu_s(lambda bands=bands, method=method: judge_lists([bands.tolist()], method), 1)
            for kind, bands in kinds.items()
        }
        print(f"{method:10}{count:5} bands: " + ", ".join(f"{kind} {1000 * s:.0f} ms" for kind, s in times.items()))


def whole_process(*arguments):
    """The least CPU time of three runs of Python, and its peak memory in MB."""
    usages = []
    for _ in range(3):
        # Started from a small process, since a child's peak begins at its parent's.
        launcher = "import os, sys; u = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2]; "
        launcher += "print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024, file=sys.stderr)"
        command = [sys.executable, "-S", "-c", launcher, sys.executable, *arguments]
        done = subprocess.run(command, capture_output=True, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
        usages.append(tuple(map(float, done.stderr.split())))
    return min(usages)


def scans():
    pixels = scan(roller(34), "cyan", dpi=600, skew_deg=0.4, screen=(141, 45))
    pillow = "import sys, numpy, PIL.Image; numpy.asarray(PIL.Image.open(sys.argv[1]))"
    with tempfile.TemporaryDirectory() as folder:
        for name, options in (("scan.jpg", {"quality": 92}), ("scan.png", {"compress_level": 1}), ("scan.tif", {})):
            path = save(Path(folder, name), pixels, 600, **options)
            decode_s, whole_s = (cpu_s(lambda f=f, path=path: f(path)) for f in (read_image, analyse_file))
            command_s, peak_mb = whole_process("-c", "from strikeoff_host.cli import main; main()", "bands", path)
            pillow_s, _ = whole_process("-c", pillow, path)
            print(f"600 dpi A4 {name}: decoded in {decode_s:.3f} s, analysed too in {whole_s / decode_s:.2f} x that")
            print(f"  the command: {command_s:.2f} s, {peak_mb:.0f} MB; {command_s / pillow_s:.2f} x a Pillow decode")


def web(length_mm=500_000):
    cloths = {
        "sound": [],
        "a slub a metre": strays(length_mm // 1000, length_mm),
        "roller": marks(251, 0, length_mm, printed=0.85) + strays(length_mm // 1000, length_mm),
    }
    for name, cloth in cloths.items():
        source = list(frames(length_mm, cloth, advance_mm=348, view_mm=435))
        bands = WebBands(640, 320)
        feed_s = cpu_s(lambda bands=bands, source=source: [bands.feed(*frame) for frame in source], 1)
        close_s = cpu_s(bands.close, 1)
        print(f"web, {name}: feed {1e6 * feed_s / len(source):.1f} us, close {1e3 * close_s:.2f} ms")


def main():
    parts = {"lists": lists, "search": search, "scan": scans, "web": web}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
