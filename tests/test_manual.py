"""Every command and example of the manual is run as written, and its links lead somewhere.

Only what belongs to one machine is replaced: addresses and ports by free ones on loopback, the serial device by a pty,
the camera by a stand-in or a folder, and /etc by a scratch folder.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
import urllib.request
from contextlib import chdir, contextmanager
from pathlib import Path

import click
import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bands.scans import Flaw, roller, save, scan
from link.processes import STRIKEOFF, eventually, free_port, host_thread, live, null_modem, running
from strikeoff_edge.bands.machine import read_machine
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_host.cli import main
from strikeoff_host.daemon.config import read_config
from unit.fake_camera import Sensor, moving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^ *(?:\$ |cd /tmp && sudo -u \S+ |\.venv/bin/)?strikeoff (.+)$", re.MULTILINE)
# Something that each command must say about the files that `desk` holds.
SAYS = {
    "job new": "2 around a 640 mm screen",
    "teach": "Taught Meadow",
    "inspect": "Station 3 (poppy): advance 1.2 mm",
    "compare": "stick-in",
    "bands": "It matches developer roller",
    "history defects --db mill.db --since": "misfit",
    "doctor": "link",
    "key list": "range-1",
    "user list": "engineer",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", Path(ROOT, page).read_text(), re.DOTALL | re.MULTILINE)


def invoke(words):
    done = CliRunner().invoke(main, words, input="a long password\n" * 2, catch_exceptions=False)
    assert done.exit_code == 0, (words, done.output)
    return done.stdout


@contextmanager
def serving(*words):
    """A host or a demo in a process of its own, and the address of its dashboard."""
    scratch = os.environ | {"TMPDIR": os.getcwd()}
    with running([*STRIKEOFF, *words, "--port", 0, "--json"], stdout=subprocess.PIPE, env=scratch) as process:
        yield json.loads(process.stdout.readline())["dashboard"]
        process.terminate()
        assert process.wait(60) == 0


def fetch(url):
    with urllib.request.urlopen(url, timeout=60) as answer:
        return answer.read().decode()


def write_unit_config(link, source):
    """The shipped one, but for its places."""
    text = (ROOT / "systemd/edge.toml").read_text().replace("# mm_per_pixel", "mm_per_pixel")
    text = re.sub(r"(?m)^link = .*", f'link = "{link}"\nsource = "{source}"', text)
    Path("edge.toml").write_text(re.sub(r"(?m)^spool = .*", 'spool = "unit-spool"', text))


def run(line, monkeypatch):
    """What one documented command prints."""
    line, _, output = line.partition(" > ")
    link = f"tcp://127.0.0.1:{free_port()}"
    words = shlex.split(re.sub(r"tcp://\S+", link, line).replace("/etc/strikeoff/", ""), comments=True)
    if words[0] in ("host", "demo"):
        with null_modem() as (device, _):
            words = [device if word.startswith("/dev/") else word for word in words]
            with serving(*words, *(["--no-history"] if words[0] == "demo" else [])) as url:
                return fetch(url)
    if words[0] == "record":
        write_unit_config(link, "camera")
        weave = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (4000, 320, 3), np.uint8), (0, 0), 1.5)
        Sensor(moving(weave, 240, 1250)).install(monkeypatch)
        shutil.rmtree(words[1], ignore_errors=True)
    if words[0] in ("edge", "doctor"):
        write_unit_config(link, "frames")
        with host_thread(Path("mill.db").resolve(), [link]):
            return subprocess.run([*STRIKEOFF, *words], capture_output=True, text=True, check=True, timeout=120).stdout
    said = invoke(words)
    if output:
        Path(output.split()[0]).write_text(label_peaks(said) if words[0] == "visibility" else said)
    return said


def label_peaks(table):
    heading, *rows = table.splitlines()
    column = heading.split(",").index("delta_e")
    bar = np.median([abs(float(row.split(",")[column])) for row in rows])
    return "\n".join([heading, *(row + ("yes" if abs(float(row.split(",")[column])) > bar else "no") for row in rows)])


@pytest.fixture(scope="module")
def first_desk(tmp_path_factory):
    """The files that the manual speaks of, made as far as possible by its own examples."""
    folder = tmp_path_factory.mktemp("desk")
    with chdir(folder), pytest.MonkeyPatch.context() as monkeypatch:
        exec(blocks("docs/simulator.md", "python")[0], names := {})
        shutil.copytree("meadow", "designs/meadow", ignore=shutil.ignore_patterns("job.toml"))
        shutil.copytree("monday", "frames")
        Path("job.toml").write_text(blocks("docs/without-cad.md", "toml")[0])
        Path("printer.toml").write_text(blocks("docs/bands.md", "toml")[0])
        Path("positions.txt").write_text("25\n59\n93\n127\n161\n195\n")
        strays = [Flaw(42 + 34 * slot + slot**2 / 5, 0.03) for slot in range(7)]
        save("scan.png", scan(roller(34, depth=0.1) + strays, "cyan"))
        good = names["line"].frames(3)[-1]
        Image.fromarray(good).save("good.jpg", quality=95)
        y, x = np.unravel_index(
            cv2.blur(good[40:-40, 40:-40].sum(2, np.float32), (15, 15)).argmin(), np.subtract(good.shape[:2], 80)
        )
        Image.fromarray(cv2.circle(good, (x + 40, y + 40), 4, (225, 222, 215), -1)).save("suspect.jpg", quality=95)
        run("teach meadow/job.toml --frames good --output meadow.job", monkeypatch)
        run("edge --config edge.toml --job meadow.job", monkeypatch)
    return folder


@pytest.fixture
def desk(first_desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(first_desk, tmp_path / "desk"))


def test_every_line_that_starts_a_command_is_found():
    for page in PAGES:
        shown = [line for block in blocks(page, "(?:sh|console)") for line in block.splitlines()]
        assert [line for line in shown if re.search(r"(^|[ /])strikeoff ", line) and not COMMAND.match(line)] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if COMMAND.search(page.read_text())], ids=lambda page: page.name
)
def test_the_commands_of_a_page_work_in_turn(page, desk, monkeypatch):
    for line in COMMAND.findall(page.read_text()):
        said = run(line, monkeypatch)
        assert [start for start, words in SAYS.items() if line.startswith(start) and words not in said] == [], said


def test_the_python_examples(desk):
    exec(*blocks("docs/teaching.md", "python"), names := {})
    assert [(defect["kind"], defect["screen"]) for defect in names["report"]["defects"]] == [("misfit", 3)]
    with chdir(Path.cwd().parent), serving("demo", "--db", "mill.db", "--no-history", "--manual") as url:
        eventually(lambda: live(Path("mill.db").resolve(), "range-1").get("health"))
        exec(*blocks("docs/unit.md", "python"), {})
        eventually(lambda: "4711-02" in fetch(f"{url}api/rolls"))
    assert sum(len(blocks(page, "python")) for page in PAGES) == 3


def test_the_documented_addresses_answer(desk):
    paths = [path for page in PAGES for path in re.findall(r"(?m)^curl 'http://[^/]+/(.*)'", page.read_text())]
    with serving("host", "--db", "mill.db", "--link", "tcp://127.0.0.1:0") as url:
        assert paths and all(json.loads(fetch(url + path)) for path in paths)


@pytest.mark.parametrize(
    "example", [block for page in PAGES for block in blocks(page, "toml")], ids=lambda text: text[:12]
)
def test_a_documented_file_is_read(example, tmp_path):
    keys, path = tomllib.loads(example), tmp_path / "example.toml"
    (tmp_path / "mqtt-password").write_text("secret")
    path.write_text(example.replace("/etc/strikeoff/", ""))
    if "roller" in keys:
        assert len(read_machine(path)) == len(keys["roller"])
    elif "circumference_mm" in keys:
        assert len(read_job_file(path).screens) == len(keys.get("screen", []))
    else:
        assert read_config(path, tmp_path / "mill.db").mqtt


def test_every_command_is_listed():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/commands.md").read_text(), re.MULTILINE)
    assert sorted(listed) == main.list_commands(click.Context(main))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            headings = re.findall(r"^#+ (.+)$", file.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
