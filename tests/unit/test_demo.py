import json
import os
import subprocess
import urllib.request
from contextlib import contextmanager

import pytest

from link.processes import STRIKEOFF, column, eventually, live, rows, running
from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.demo.controls import FAULTS, Controls
from strikeoff_host.demo.database import prepare
from strikeoff_host.demo.mill import Mill


@contextmanager
def demo(db, *options):
    command = [*STRIKEOFF, "demo", "--port", 0, "--db", db, "--json", *options]
    with running(command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(db.parent)}) as process:
        yield json.loads(process.stdout.readline())["dashboard"]
        process.terminate()
        assert process.wait(60) == 0


@pytest.fixture(scope="module")
def mill():
    return Mill(1)


def test_it_blames_a_screen_by_itself_and_obeys_its_buttons(db):
    with demo(db, "--no-history") as url:
        assert eventually(lambda: rows(db, "SELECT kind, screen FROM defects")) == [("misfit", 3)]
        with urllib.request.urlopen(url) as page:
            assert "poppy" in page.read().decode()
        client.send_command(db, "range-1", {"command": "demo", "action": "cure_all"})
        eventually(lambda: column(db, "SELECT state FROM defects") == ["cleared"])
    assert rows(db, "SELECT simulated, ended_s > 0 FROM runs") == [(1, 1)]


def test_two_units_see_one_adjustment(db):
    units = ("range-1-left", "range-1-right")

    def offset_mm(unit):
        screens = (live(db, unit).get("health") or {}).get("screens")
        return screens and screens[1]["offset_mm"]

    with demo(db, "--no-history", "--units", 2, "--manual"):
        eventually(lambda: all(map(offset_mm, units)))
        adjust = {"command": "demo", "action": "adjust", "screen": 2, "across_mm": -0.8, "along_mm": 1.5}
        client.send_command(db, units[1], adjust)
        eventually(lambda: all(offset_mm(unit) == pytest.approx([-0.8, 1.5], abs=0.15) for unit in units))
        assert [live(db, unit)["health"]["mount"]["web_offset_mm"] > 200 for unit in units] == [False, True]


def test_it_ends_when_its_time_is_up():
    command = [*STRIKEOFF, "demo", "--port", "0", "--seconds", "0.5", "--no-history", "--no-job"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "Traceback" not in done.stderr


def test_history_is_marked_as_simulated_tells_its_stories_and_is_written_once(db, mill):
    prepare(db, ["range-1"], mill, True)
    for table in ("runs", "band_findings", "work_log"):
        assert set(column(db, f"SELECT simulated FROM {table}")) == {1}
    ((before, after),) = rows(
        db,
        """SELECT sum(defects.time_s < work_log.time_s), sum(defects.time_s > work_log.time_s)
           FROM defects JOIN work_log USING (station) WHERE kind = 'streak'""",
    )
    assert before > 10 * after
    strengths = column(db, "SELECT strength FROM band_findings WHERE source = 'roller' AND roller_id ORDER BY time_s")
    assert strengths[-1] > 2 * strengths[0]
    defects = column(db, "SELECT count(*) FROM defects WHERE remedy IS NOT NULL")
    prepare(db, ["range-1-left", "range-1-right"], mill, True)
    assert column(db, "SELECT count(*) FROM defects") == defects
    assert rows(db, "SELECT name, retired FROM units") == [("range-1", 1)]


def test_a_real_database_is_refused_even_before_its_first_run(db, mill):
    client.submit(db, "add_roller", machine="Range 2", name="Guide", interval_mm=90)
    before = db.read_bytes()
    with pytest.raises(InputError, match="real database"):
        prepare(db, ["range-1"], mill, True)
    assert db.read_bytes() == before


def test_a_demos_database_is_refused_once_a_real_unit_has_used_it(mill, job, db, request):
    prepare(db, ["range-1"], mill, False)
    request.getfixturevalue("mounted").start(job).rows("SELECT 1 FROM runs")
    with pytest.raises(InputError, match="real database"):
        prepare(db, ["range-1"], mill, False)


def test_every_fault_comes_and_goes_by_itself_in_flat_memory(tmp_path):
    mill, seen = Mill(1), set()
    controls = Controls(mill, tmp_path, auto=True)
    for _ in range(2000):
        controls.step()
        mill.line.drop()
        seen |= {fault.kind for fault in mill.line.faults}
        assert len(mill.line.faults) <= 3 and sum(fault["active"] for fault in controls.state()["faults"]) <= 1
    assert seen == set(FAULTS)


def test_cure_all_undoes_a_scattered_set_up(tmp_path):
    mill = Mill(1)
    controls = Controls(mill, tmp_path, auto=True)

    def press(action, **details):
        state = controls.press({"command": "demo", "action": action, **details})
        mill.line.drop(4)
        return state

    press("scatter")
    assert all(any(mill.line.register_mm(screen)) for screen in range(1, 7))
    state = press("lift", screen=4)
    assert state["screens"][3]["lifted"] and not state["auto"]
    with pytest.raises(InputError, match="from 1 to 6"):
        press("adjust", screen=7)
    assert not press("cure_all")["screens"][3]["lifted"]
    assert [mill.line.register_mm(screen) for screen in range(1, 7)] == [(0, 0, 0)] * 6
    colours = mill.line.frame().mean(axis=(0, 1))
    press("colourway", name="Colourway 2")
    assert abs(mill.line.frame().mean(axis=(0, 1)) - colours).max() > 15
