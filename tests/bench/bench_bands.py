"""The band finder: `python tests/bench/bench_bands.py [lists|search|scan|web|large]...`"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

from bands.residuals import frames, marks, strays
from bands.scans import positions, roller, save, scan
from strikeoff_edge.bands.page import measure_file
from strikeoff_edge.bands.positions import judge_lists
from strikeoff_edge.bands.report import judge_pages
from strikeoff_edge.bands.visibility import load_visibility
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


def analyse_file(path):
    return judge_pages(list(measure_file(path, None, "down", load_visibility())))


def run_command(path):
    return whole_process("-c", "from strikeoff_host.cli import main; main()", "bands", path)


def with_pillow(path):
    with Image.open(path) as image:
        return np.asarray(image)


def scans():
    pixels = scan(roller(34), "cyan", dpi=600, skew_deg=0.4, screen=(141, 45))
    with tempfile.TemporaryDirectory() as folder:
        for name, options in (("scan.jpg", {"quality": 92}), ("scan.png", {"compress_level": 1}), ("scan.tif", {})):
            path = save(Path(folder, name), pixels, 600, **options)
            whole_s, ours_s, pillow_s = (
                cpu_s(lambda f=f, path=path: f(path)) for f in (analyse_file, read_image, with_pillow)
            )
            print(f"600 dpi A4 {name}: read and analysed in {whole_s:.3f} s")
            print(f"  decoding alone: {ours_s:.3f} s by read_image, {pillow_s:.3f} s by Pillow")
            print("  the command: {:.2f} s, {:.0f} MB".format(*run_command(path)))


def large_scans():
    """Eight times the pixels of A4 at 600 dpi, and ten pages."""
    page = pyvips.Image.new_from_array(scan(roller(34, last_mm=400), "cyan", dpi=300, size_mm=(297, 420)))
    a4 = Image.fromarray(scan(roller(34), "cyan", dpi=600))
    with tempfile.TemporaryDirectory() as folder:
        page.zoom(4, 4).tiffsave(Path(folder, "A3 at 1200 dpi.tif"), xres=1200 / 25.4, yres=1200 / 25.4)
        a4.save(Path(folder, "ten pages.tif"), save_all=True, append_images=[a4] * 9, dpi=(600, 600))
        for path in sorted(Path(folder).iterdir()):
            print("{}: the command takes {:.2f} s, {:.0f} MB".format(path.name, *run_command(path)))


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
        (parts | {"large": large_scans})[name]()


if __name__ == "__main__":
    main()
