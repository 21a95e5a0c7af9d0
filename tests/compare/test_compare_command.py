import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from planting import BLUE, drawn_print, with_grain
from strikeoff_host.cli import main


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = cv2.circle(drawn_print(0), (100, 200), 20, BLUE, -1)
    pictures = {
        "good.png": good,
        "spot.jpg": cv2.circle(good.copy(), (100, 200), 3, (240, 240, 240), -1),
        "other.png": drawn_print(1),
        "plain.png": drawn_print(0),
        "moved.png": drawn_print(0, moved={BLUE: (-4, 4)}),
        "tiny.png": good[:20, :30],
    }
    for seed, (name, picture) in enumerate(pictures.items()):
        Image.fromarray(with_grain(picture, np.random.default_rng(seed))).save(name, quality=92)
    (tmp_path / "notes.png").write_text("not a picture")


def compare(*arguments):
    return CliRunner().invoke(main, ["compare", *arguments])


def test_json_is_one_line():
    result = compare("good.png", "spot.jpg", "--json")
    (line,) = result.output.splitlines()
    report = json.loads(line)
    (defect,) = report["defects"]
    assert (result.exit_code, report["matched"], defect["kind"]) == (0, True, "stick_in")
    assert defect["box"] == pytest.approx([97, 197, 104, 204], abs=3)
    assert 0.5 < defect["confidence"] < 1


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (("good.png", "good.png"), ["No defects"]),
        (("good.png", "spot.jpg"), ["1 defect", "stick-in, dark blue (#", "at x 100, y 200"]),
        (("plain.png", "moved.png"), ["misfit, dark blue", "px left", "px down"]),
        (("good.png", "other.png"), ["Not compared"]),
    ],
)
def test_summary(names, words):
    result = compare(*names)
    assert result.exit_code == 0
    assert all(word in result.output for word in words), result.output


def test_the_picture_boxes_the_defect_on_the_suspect():
    assert compare("good.png", "spot.jpg", "--picture", "marked.png").exit_code == 0
    with Image.open("marked.png") as picture:
        rows, columns = np.nonzero((np.array(picture) == (255, 40, 40)).all(2))
        assert columns.mean() / picture.width == pytest.approx(0.5 + 0.5 * 100 / 320, abs=0.02)
        assert rows.mean() / picture.height == pytest.approx(200 / 320, abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["good.png", "absent.png"], "absent.png"),
        (["notes.png", "good.png"], "notes.png: not a picture"),
        (["good.png", "tiny.png"], "tiny.png: 30 x 20 pixels"),
        (["good.png", "spot.jpg", "--picture", "marked.doc"], "must end in .png or .jpg"),
        (["good.png", "spot.jpg", "--picture", "nowhere/marked.png"], "nowhere/marked.png"),
        (["good.png", "spot.jpg", "--picture", "./spot.jpg"], "would overwrite"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(tmp_path, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = compare(*arguments)
    (line,) = result.output.splitlines()
    assert result.exit_code == 1
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
