"""The manual's commands work as written, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from PIL import Image

from link.processes import STRIKEOFF, free_port, running
from strikeoff_edge.sources.simulator import small_range, write_frames, write_job
from strikeoff_host.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def documented(*pages):
    """The words of each command that these pages show."""
    texts = [(ROOT / page).read_text() for page in pages or PAGES]
    lines = [line for text in texts for line in re.findall(r"^ *(?:\$ )?strikeoff (.+)$", text, re.MULTILINE)]
    return [shlex.split(line.split(" > ")[0], comments=True) for line in lines]


@pytest.mark.parametrize("words", documented(), ids=" ".join)
def test_a_documented_command_has_those_options(words):
    command, context = main, None
    while isinstance(command, click.Group):
        context = click.Context(command, context)
        _, command, words = command.resolve_command(context, words)
    command.make_parser(click.Context(command, context)).parse_args(words)
    assert command.help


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


def test_a_newcomer_follows_the_manual_from_separations_to_history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = small_range()
    write_job(line, tmp_path / "meadow")
    write_frames(line.frames(10), tmp_path / "good")
    line.start("missing", screen=2)
    write_frames(line.frames(6), tmp_path / "monday")
    Image.fromarray(line.frame()).save("suspect.jpg")
    Image.open(next((tmp_path / "good").iterdir())).save("good.jpg")
    (tmp_path / "frames").symlink_to("monday")

    def run(words):
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == 0, (words, done.output)
        return done.output

    assert "not printing" in [run(words) for words in documented("docs/teaching.md")][-1]
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/teaching.md").read_text(), re.DOTALL)[1]
    exec(example, names := {})
    assert [defect["kind"] for defect in names["report"]["defects"]] == ["missing"]
    for words in documented("docs/compare.md"):
        run(words)

    link = f"tcp://127.0.0.1:{free_port()}"
    (replay,) = (words for words in documented("docs/unit.md") if "--source" in words)
    with running([*STRIKEOFF, "host", "--db", "mill.db", "--link", link, "--port", free_port()]):
        with running([*STRIKEOFF, *(link if word.startswith("tcp:") else word for word in replay)]) as unit:
            assert unit.wait(120) == 0
        outputs = [
            run(words)
            for words in documented("docs/maintenance.md") + documented("docs/host.md")
            if words[0] in ("history", "backup")
        ]
    assert "missing" in outputs[0] and Path("friday.db").exists()
