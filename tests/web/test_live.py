"""What the board says for each state of a range, and what the dashboard sends to units."""

import time
from contextlib import closing

import pytest
from markupsafe import Markup

from link.processes import eventually
from store.recording import SCREENS, bands_event, defect_event, run_event
from strikeoff_host import client
from strikeoff_host.queries.filters import read_scope
from strikeoff_host.store.database import open_for_reading
from strikeoff_host.web import priors
from strikeoff_host.web.board import read_board
from strikeoff_host.web.units import units_by_range
from web.stage import Visitor


def heard(state="inspecting", age_s=0.1, **first_screen):
    screens = [screen | {"state": "ok", "offset_mm": [0, 0]} for screen in SCREENS]
    screens[0] |= first_screen
    return {"connected": True, "health_age_s": age_s, "health": {"state": state, "screens": screens}}


@pytest.fixture
def board(records):
    for unit in ("left", "right"):
        records.event(run_event(range="Range 1"), unit=unit)

    def read(running=True, problem=None, **links):
        snapshot = {"running": running, "problem": problem, "link_problems": {}}
        snapshot["units"] = {"left": heard(), "right": heard(), **links}
        with closing(open_for_reading(records.path)) as connection:
            scope = read_scope(connection, {})
            return read_board(scope, snapshot, units_by_range(scope, snapshot)["Range 1"])

    return read


@pytest.mark.parametrize(
    ("state", "tone", "title"),
    [
        ({}, "ok", "Printing well"),
        ({"left": heard(age_s=6)}, "blind", "Unit silent: left"),
        ({"left": heard() | {"connected": False}}, "blind", "Unit silent: left"),
        ({"left": heard(offset_mm="garbled")}, "blind", "Unit silent: left"),
        ({"left": heard("dark")}, "blind", "Too dark to inspect: left"),
        ({"left": heard("stopped"), "right": heard("stopped")}, "idle", "Range stopped"),
        ({"left": heard("newfangled"), "right": heard("newfangled")}, "idle", "Newfangled"),
        ({"right": heard("blank")}, "idle", "Unprinted cloth: right"),
        ({"right": heard() | {"twins": True}}, "warning", "Two units share a name"),
        ({"problem": "The disk is full"}, "blind", "Records are not being stored"),
        ({"running": False}, "blind", "Host not running"),
    ],
)
def test_good_cloth_is_claimed_only_when_every_unit_vouches_for_it(board, state, tone, title):
    assert board(**state).messages[0][:2] == (tone, title)


def test_a_station_shows_the_worst_that_any_unit_sees(board):
    right = heard(offset_mm=[0, 0.2], advice="Station 1: advance 0.2 mm")
    right["health"]["screens"][0]["state"] = "drifting"
    shown = board(right=right)
    assert (shown.stations[0]["offset_mm"], shown.messages[0].action) == ([0, 0.2], "Station 1: advance 0.2 mm")


def test_the_one_thing_to_do_is_the_costliest_fault_that_nobody_has_seen(board, records):
    notice = {"type": "notice", "run": "r1", "code": "dirty_lens", "state": "raised", "message": "Wipe the lens"}
    for event in (notice, bands_event(), defect_event(1), defect_event(2, kind="streak", screen=5, end_mm=9e4)):
        records.event(event, time.time(), "left")

    def titles():
        return [message.title for message in board().messages]

    assert titles() == ["Streak", "Misfit", "Bands every 300 mm", "Dirty lens"]
    records.write("acknowledge", defect_id=2)
    records.event(notice | {"state": "cleared"}, unit="left")
    assert titles() == ["Misfit", "Streak", "Bands every 300 mm"]
    records.write("give_verdict", defect_id=1, verdict="dismissed")
    assert [station["station"] for station in board().stations if station["defect"]] == [5]
    records.event(defect_event(3, kind="stick_in", x_mm=20, end_mm=9e4), unit="right")
    records.event(defect_event(4, kind="missing"), unit="right")
    assert titles()[:3] == ["Missing colour", "Stick-in", "Streak"]


def test_priors_change_only_when_asked_and_reach_a_unit_that_was_away(host, start_unit):
    here, away = start_unit("left", range="Range 1"), start_unit("right", range="Range 1")
    visitor = Visitor(host.db)
    for number in range(10):
        here.link.send_event(defect_event(number, state="cleared"))
    assert here.link.wait_acknowledged(20) and away.link.wait_acknowledged(20)
    eventually(lambda: visitor.get("/healthz").json["status"] == "ok")
    assert "not confirmed any" in visitor.post("/settings/ranges/1/priors", source="history").json["error"]
    for defect_id in range(1, 11):
        visitor.post(f"/defects/{defect_id}/verdict", verdict="confirmed")
    assert priors.deliver(host.db) == here.commands == []

    away.close()
    eventually(lambda: visitor.get("/healthz").json["silent_units"] == 1)
    visitor.post("/settings/ranges/1/priors", source="history")
    weights = [0.125, 0.125, 0.375, 0.125, 0.125, 0.125]
    assert here.commands[0]["settings"] == {"priors": weights}

    visitor.post("/defects/1/verdict", verdict="dismissed")
    back = start_unit("right", run="r2")
    eventually(lambda: priors.deliver(host.db) or back.commands)
    assert back.commands[0]["settings"] == {"priors": weights}


def test_the_demos_buttons_and_the_horn_reach_the_unit(host, start_unit):
    unit, visitor = start_unit(), Visitor(host.db)
    unit.health["demo"] = {"auto": False, "faults": [{"key": "misfit", "label": "Misfit", "active": False}]}
    unit.health["alarm"] = {"horn": True}
    eventually(lambda: "Silence horn" in visitor.get("/").text)
    assert "action=cause&amp;key=misfit" in visitor.get("/").text
    visitor.post("/live/demo?unit=range-1&action=cause&key=misfit")
    visitor.post("/live/silence?range=range-1")
    assert [(each["command"], each.get("key")) for each in unit.commands] == [("demo", "misfit"), ("silence", None)]
    # A length would override the one in the unit's config.
    assert "seconds" not in unit.commands[-1]


@pytest.mark.parametrize(
    ("settings", "moves"),
    [
        ({}, "1.2advance 0.45to operator"),
        ({"operator_side": "right"}, "1.2advance 0.45to far side"),
        ({"advance_reversed": True}, "1.2retard 0.45to operator"),
    ],
)
def test_the_moves_follow_the_mount(visitor, monkeypatch, settings, moves):
    unit = heard(offset_mm=[0.45, 1.16])
    unit["health"]["settings"] = settings
    snapshot = {"running": True, "problem": None, "link_problems": {}, "units": {"left": unit}}
    monkeypatch.setattr(client, "snapshot", lambda db: snapshot)
    assert moves in Markup(visitor.get("/").text).striptags()
