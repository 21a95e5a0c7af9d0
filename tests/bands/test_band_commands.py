import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bands.scans import TONERS, Flaw, roller, save, scan
from strikeoff_edge.bands.testpage import draw_test_page
from strikeoff_edge.bands.visibility import load_visibility
from strikeoff_host.cli import main


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("printer.csv").write_text("name,interval_mm\ndeveloper roller,34\ndrum,94\n")


@pytest.fixture(scope="module")
def page():
    return scan([*roller(34, missing=[3]), Flaw(70, -0.07)], "cyan")


def run(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(*words, status=0):
    return [json.loads(line) for line in run(*words, "--json", status=status).stdout.splitlines()]


def test_a_page_names_its_roller_and_is_plotted(page):
    output = run("bands", save("scan.png", page), "--machine", "printer.csv", "--plot", "plot.png").stdout
    assert "(cyan): 7 bands repeat every 34" in output
    assert "It matches developer roller (34 mm)." in output
    with Image.open("plot.png") as plot:
        colours = {colour for _, colour in plot.getcolors(1 << 20)}
    assert {(0xD0, 0x31, 0x2D), (0x1A, 0x8F, 0x4C), (0x1F, 0x66, 0xD1)} <= colours


def test_a_plot_never_replaces_a_scan(page):
    before = Path(save("scan.png", page)).read_bytes()
    assert "overwrite" in run("bands", "scan.png", "--plot", "scan.png", status=1).stderr
    assert Path("scan.png").read_bytes() == before


def test_a_bad_file_keeps_its_line(page):
    Path("broken.png").write_text("no picture")
    first, second, third = lines("bands", "broken.png", save("scan.jpg", page), "absent.png", status=1)
    assert "broken.png" in first["error"] and "absent.png" in third["error"]
    assert (round(second["interval_mm"]), second["components"]) == (34, [])


@pytest.mark.parametrize("dpi", [None, 72])
def test_a_scan_with_no_real_dpi_asks_for_it(page, dpi):
    assert "--dpi" in run("bands", save("scan.png", page, dpi), status=1).stderr
    assert lines("bands", "scan.png", "--dpi", 120)[0]["interval_mm"] == pytest.approx(34, abs=0.1)


def test_a_wrong_dpi_is_named(page):
    assert "a side must be" in run("bands", save("scan.png", page), "--dpi", 4800, status=1).stderr


@pytest.mark.parametrize(("name", "mode"), [("a.TIF", "CMYK"), ("a.png", "L"), ("a.bmp", "RGB"), ("a.png", "RGBA")])
def test_scans_in_other_forms_give_the_same_interval(page, name, mode):
    Image.fromarray(page).convert(mode).save(name, dpi=(120, 120))
    assert lines("bands", name)[0]["interval_mm"] == pytest.approx(34, abs=0.1)


@pytest.mark.parametrize("name", ["pages.pdf", "pages.tif"])
def test_the_pages_of_one_file_are_pooled(name):
    first, *rest = (Image.fromarray(scan(roller(150, at))) for at in (20, 65, 100))
    first.save(name, save_all=True, append_images=rest, dpi=(120, 120))
    (found,) = lines("bands", name)
    assert (found["interval_mm"], len(found["pages"])) == (pytest.approx(150, abs=0.3), 3)


def test_a_page_is_logged_under_its_printer(page):
    run("bands", save("scan.png", page), "--db", "plant.db", "--printer", "Büro 2")
    with closing(sqlite3.connect("plant.db")) as db:
        logged = "SELECT name, label, round(interval_mm) FROM band_findings JOIN machines ON machines.id = machine_id"
        assert db.execute(logged).fetchall() == [("Büro 2", "scan.png", 34)]
    run("bands", "scan.png", "--db", "plant.db", status=2)


def test_test_pages_use_one_toner_each_and_read_back_clean():
    for plate, toner in enumerate(TONERS):
        inks = np.asarray(draw_test_page(toner, "letter", 50))
        assert np.flatnonzero(inks.any((0, 1))).tolist() == [plate]
    run("testpage", "pages.pdf")
    pages = lines("bands", "pages.pdf")[0]["pages"]
    assert [(found["colour"], found["bands"]) for found in pages] == [(toner, []) for toner in TONERS]
    assert "exists" in run("testpage", "pages.pdf", status=1).stderr


@pytest.mark.parametrize("method", ["auto", "synthetic", "cost", "histogram"])
def test_lists_read_however_they_were_saved(method):
    Path("clean.txt").write_text("10.5\n44.5\n78.5\n112.5\n146.5\n")
    Path("typed.csv").write_bytes(
        "\ufeffPosition (mm)\r\n\r\n146,5\r\n10,5\r\n44,5\r\n78,5\r\n112,5\r\n10,5\r\n".encode()
    )
    clean, typed = lines("interval", "clean.txt", "typed.csv", "--method", method, "--machine", "printer.csv")
    assert {**typed, "file": "clean.txt"} == clean
    assert (clean["interval_mm"], clean["components"][0]["name"]) == (34, "developer roller")


def test_lists_pool_only_when_asked():
    for number, first in enumerate((12, 50, 31, 77)):
        Path(f"{number}.txt").write_text(f"{first}\n{first + 94 + number / 10}\n")
    names = [f"{number}.txt" for number in range(4)]
    assert {found["message"] for found in lines("interval", *names)} == {"Two bands: a repeat needs at least three."}
    assert {found["interval_mm"] for found in lines("interval", *names, "--pool")} == {94.15}
    assert "error" in lines("interval", "absent.txt", "--pool", status=1)[0]


@pytest.mark.parametrize(("method", "count"), [("auto", 2001), ("auto", 400_000), ("cost", 61)])
def test_too_many_bands_are_refused_under_a_cap(method, count):
    Path("long.txt").write_text("".join(f"{7 * n}\n" for n in range(count)))
    capped = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**29,) * 2); r.setrlimit(r.RLIMIT_CPU, (10, 10))"
    program = f"{capped}; from strikeoff_host.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "interval", "long.txt", "--method", method], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "long.txt" in done.stderr and "limit" in done.stderr


def test_the_shipped_weights_come_from_the_model_observer():
    (table,) = lines("visibility", "fit", "--model", "--output", "weights.toml", "--shuffles", 1)
    refitted, shipped = load_visibility("weights.toml"), load_visibility()
    assert refitted.weights == pytest.approx(shipped.weights, abs=0.01)
    assert shipped.labels.startswith("model-labelled")
    assert sum(fold["total"] for fold in table["folds"]) == 2000


def test_your_own_labels_change_what_is_reported():
    flaws = [Flaw(20 + 13 * n, 0.04 if n % 2 else 0.12) for n in range(20)]
    listing = run("visibility", "list", save("scan.png", scan(flaws, furniture=False))).stdout
    rows = [
        {**row, "visible": "Yes" if float(row["delta_e"]) > 4 else "no"} for row in csv.DictReader(io.StringIO(listing))
    ]
    Path("blank.csv").write_text(listing)
    assert "label at least 5 of each" in run("visibility", "fit", "blank.csv", status=1).stderr
    table = [rows[0].keys(), *(row.values() for row in rows)]
    Path("labels.csv").write_text("\n".join(";".join(row).replace(".", ",") for row in table))
    (fitted,) = lines("visibility", "fit", "labels.csv", "--output", "weights.toml", "--folds", 4, "--shuffles", 2)
    assert fitted["average"] == {"accuracy": 1, "precision": 1, "specificity": 1, "sensitivity": 1}
    assert len(lines("bands", "scan.png")[0]["bands"]) == 20
    assert len(lines("bands", "scan.png", "--weights", "weights.toml")[0]["bands"]) == 10


@pytest.mark.parametrize("method", ["auto", "cost"])
def test_a_bad_list_keeps_its_line_whatever_the_method(method):
    Path("good.txt").write_text("10\n44\n78\n112\n146\n")
    bad, good = lines("interval", "absent.txt", "good.txt", "--method", method, status=1)
    assert "absent.txt" in bad["error"] and good["interval_mm"] == 34


@pytest.mark.parametrize("direction", ["down", "across"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_scan_that_is_stored_turned_reads_as_it_is_shown(orientation, direction):
    pixels = scan(roller(34, side="left", depth=0.12), "cyan", skew_deg=1)
    shown = Image.fromarray(np.rot90(pixels) if direction == "across" else pixels)
    way = Image.Transpose
    undo = (
        way.FLIP_LEFT_RIGHT,
        way.ROTATE_180,
        way.FLIP_TOP_BOTTOM,
        way.TRANSPOSE,
        way.ROTATE_90,
        way.TRANSVERSE,
        way.ROTATE_270,
    )
    shown.transpose(undo[orientation - 2]).save("turned.tif", dpi=(120, 120), tiffinfo={274: orientation})
    (found,) = lines("bands", "turned.tif", "--direction", direction)
    assert [band["position_mm"] for band in found["bands"]] == pytest.approx(np.arange(25, 275, 34), abs=0.3)
    assert found["repeats"][0]["side"] == "left"


def test_weights_replace_only_weights():
    fit = ("visibility", "fit", "--model", "--shuffles", 1, "--output")
    assert "holds no weights" in run(*fit, "printer.csv", status=1).stderr
    assert Path("printer.csv").read_text().startswith("name,")
    run(*fit, "weights.toml")
    run(*fit, "weights.toml")
