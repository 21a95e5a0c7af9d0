"""The forms of a running range, over the real link to scripted units."""

import pytest

from link.processes import column, eventually, live
from store.recording import SCREENS, defect_event
from strikeoff_host import client
from web.stage import Visitor

RANGE = "range=Range+1"


@pytest.fixture
def units(host, start_unit):
    started = [
        start_unit(name, range="Range 1", taught=f"{name}.job", circumference_mm=1018) for name in ("left", "right")
    ]
    for place_mm, unit in zip((0, 500), started, strict=True):
        unit.health |= {"width_mm": 500, "mount": {"web_offset_mm": place_mm}, "aim": {"columns": 1250, "focus": 0.7}}
    eventually(lambda: all((live(host.db, name).get("health") or {}).get("aim") for name in ("left", "right")))
    eventually(lambda: column(host.db, "SELECT count(*) FROM runs") == [2])
    return started


@pytest.fixture
def visitor(host, units):
    return Visitor(host.db)


def shows(visitor, text):
    return eventually(lambda: text in (html := visitor.get("/live").json["html"]) and html)


def test_a_corrected_station_gets_no_advice_until_its_cloth_arrives(host, units, visitor):
    for unit, along_mm in zip(units, (1.0, 2.0), strict=True):
        unit.health |= {"state": "setup", "settings": {"misfit_mm": 0.3, "mode": "setup"}}
        unit.health["screens"][2] |= {"offset_mm": [0.02, along_mm], "state": "fault"}
    advice = "Station 3 (poppy): advance 1.5 mm and advance the far end 2.0 mm on the diagonal"
    assert "5 of 6 in register" in shows(visitor, advice)

    visitor.post(f"/range/layout?{RANGE}", stations="8", pitch_mm="500", camera_mm="1000,0")
    assert visitor.post(f"/range/corrected?{RANGE}&screen=3").status_code == 200
    assert "advance" not in shows(visitor, "Station 3: wait 4.5 m")
    units[0].health["length_mm"] += 4400
    assert "advance" not in shows(visitor, "wait 0.1 m")
    units[0].health["length_mm"] += 200
    shows(visitor, advice)

    client.submit(host.db, "note_setup", taught={"left": "left.job"})
    assert "Approve good print" in visitor.post(f"/range/mode?{RANGE}", mode="run").json["error"]
    assert visitor.post(f"/range/mode?{RANGE}", mode="wash").status_code == 200
    assert [[command["settings"] for command in unit.commands] for unit in units] == [[{"mode": "wash"}]] * 2


def test_forms_reach_the_units_with_a_name_and_bad_ones_reach_none(units, visitor):
    both, tolerances = ["left", "right"], {"delta_e": "2", "recurring_spot_mm": "1", "single_spot_mm": "3 mm"}
    for address, fields, cause in (
        ("/range/tolerances", tolerances | {"misfit_mm": "0"}, "Misfit: give a tolerance"),
        ("/range/masks", {"unit": "left", "from_mm": "40", "to_mm": ""}, "both of its ends"),
        ("/range/masks", {"unit": "left", "from_mm": "40", "to_mm": "4"}, "from 40 to 4 mm"),
        ("/range/stations", {"unit": both, "station": list("123455")}, "Station 5 cannot hold two"),
        ("/range/stations", {"unit": both, "station": list("12345")}, "each of the 6 screens"),
        ("/rolls", {"number": "7" * 81}, "at most 80"),
    ):
        assert cause in visitor.post(f"{address}?{RANGE}", **fields).json["error"]
    assert [unit.commands for unit in units] == [[], []]

    visitor.post(f"/range/tolerances?{RANGE}", misfit_mm="0,25", **tolerances)
    visitor.post(f"/range/masks?{RANGE}", unit="right", from_mm=["470", ""], to_mm=["500", ""])
    visitor.post(f"/range/stations?{RANGE}", unit=both, station=list("124568"))
    visitor.post("/mount?unit=left", view_mm="500", web_offset_mm="0")
    visitor.post(f"/rolls?{RANGE}", number="17")
    left, right = (unit.health["settings"] for unit in units)
    assert (left["misfit_mm"], left["stations"], left.get("masks_mm")) == (0.25, [1, 2, 4, 5, 6, 8], None)
    assert (right["misfit_mm"], right["masks_mm"]) == (0.25, [[470, 500]])
    assert units[0].commands[-2]["mm_per_pixel"] == 0.4
    assert units[0].commands[-1] == units[1].commands[-1]
    assert all(command["by"] for unit in units for command in unit.commands)

    # Without CAD a colour has no station, and the page asks for one.
    for unit in units:
        unit.health["screens"] = [screen | {"station": None} for screen in SCREENS]
    eventually(lambda: 'value="" placeholder="Station"' in visitor.get(f"/range?{RANGE}").text)
    assert "Focus" in visitor.get("/mount?unit=left").text


def test_a_wrong_job_is_said_once_whatever_the_other_units_make_of_it(units, visitor):
    for screen in (1, 2, 3):
        units[1].link.send_event(defect_event(screen, kind="off_shade", screen=screen, remedy="Remake the paste"))
    shows(visitor, "Remake the paste")
    message = "wrong job, colourway or base cloth?"
    for unit in units:
        unit.link.send_event(
            {"type": "notice", "run": "r1", "code": "wrong_job", "state": "raised", "message": message}
        )
    page = shows(visitor, message)
    assert page.count(message) == 1 and "Remake the paste" not in page and "Good" not in page


def test_a_unit_that_gave_up_its_job_shows_why(units, visitor):
    units[0].health |= {"state": "no_job", "job": None, "problem": "Meadow was taught on 728 x 544 frames"}
    assert "The job cannot run: left" in shows(visitor, "Meadow was taught on 728 x 544 frames")
