"""Past each stated limit comes a quick refusal in one line, in a process whose memory and time are capped."""

import http.client
import json
import socket
import struct
import subprocess
import sys
import zlib
from contextlib import closing
from urllib.parse import urlsplit

import PIL.Image
import pytest
import pyvips

from link.processes import free_port, running
from strikeoff_host.web.guards import LARGEST_UPLOAD

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (700 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from strikeoff_host.cli import main
main()
"""
# Each thread's stack counts as data, so the cap would otherwise depend on the number of cores.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "VIPS_CONCURRENCY": "1"}
HEAD = "circumference_mm = 1000\ndpi = 1270\n[camera]\nmm_per_pixel = 0.02\n"


def run_capped(line, folder):
    command = [sys.executable, "-c", CAPPED, *line.split()]
    return subprocess.run(command, cwd=folder, env=ONE_THREAD, capture_output=True, text=True, timeout=180)


def write_png_header(path, side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, side in {"film": 60_000, "fine": 50_000, "scan": 18_000, "frames": 9_000}.items():
        write_png_header(folder / name / "a.png", side)
    (folder / "good").mkdir()
    PIL.Image.new("RGB", (200, 200), "grey").save(folder / "good/1.png")
    (folder / "fine.toml").write_text(HEAD + '[[screen]]\nfile = "fine/a.png"\n')
    (folder / "many.toml").write_text(HEAD + '[[screen]]\nfile = "fine/a.png"\n' * 25)
    pyvips.Image.black(8, 8 * 1001).tiffsave(folder / "book.tif", page_height=8)
    with (folder / "endless.txt").open("w") as file:
        file.write("12.5\n" * 1_000_000)
        file.truncate(1 << 30)
    return folder


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("job new film --dpi 2381", "over the limit of 3,000 million"),
        ("teach fine.toml --frames good --output a.job", "2.5 GB, over the limit of 2 GB"),
        ("teach many.toml --frames good --output a.job", "25 screens is over the limit of 24"),
        ("teach fine.toml --frames frames --output a.job", "over the limit of 70 million"),
        ("bands scan/a.png --dpi 600", "over the limit of 300 million"),
        ("compare scan/a.png good/1.png", "over the limit of 300 million"),
        ("bands book.tif", "over the limit of 1000 pages"),
        ("interval endless.txt", "larger than 4 MB"),
    ],
)
def test_a_file_past_a_limit(folder, line, cause):
    done = run_capped(line, folder)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert cause in done.stderr


def test_a_film_larger_than_the_cap_is_read_within_it(tmp_path):
    """922 million pixels, which are never held at once."""
    stripe = pyvips.Image.black(36_000, 100).embed(0, 0, 36_000, 6400, extend="white").replicate(1, 4)
    stripe.tiffsave(tmp_path / "a.tif", bitdepth=1, compression="ccittfax4", xres=40, yres=40)
    assert "900.0 x 640.0 mm" in run_capped("job new .", tmp_path).stdout


def test_a_host_refuses_an_upload_and_a_message_past_their_limits_and_goes_on(tmp_path):
    link = free_port()
    command = [sys.executable, "-c", CAPPED, "host", "--db", "a.db", "--link", f"tcp://127.0.0.1:{link}", "--port", 0]
    with running([*command, "--json"], cwd=tmp_path, env=ONE_THREAD, stdout=subprocess.PIPE) as host:
        dashboard = urlsplit(json.loads(host.stdout.readline())["dashboard"]).netloc
        with closing(http.client.HTTPConnection(dashboard, timeout=60)) as browser:
            browser.request("POST", "/jobs", headers={"Content-Length": str(LARGEST_UPLOAD + 1)})
            assert browser.getresponse().status == 413
        with socket.create_connection(("127.0.0.1", link), 60) as unit, pytest.raises(ConnectionError):
            for _ in range(1000):
                unit.sendall(bytes(1 << 20))
        with closing(http.client.HTTPConnection(dashboard, timeout=60)) as browser:
            browser.request("GET", "/api")
            assert browser.getresponse().status == 200
        host.terminate()
        assert host.wait(60) == 0
