import pytest
from click.testing import CliRunner

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit import runner, tower
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.gpio import Panel
from strikeoff_firmware import alarm
from strikeoff_host.cli import main
from unit.mounted import PINS


def start_misfit(unit):
    unit.until(lambda: unit.on("green"))
    return unit.on_range(lambda line: line.start("misfit", 2))


def test_a_fault_sounds_and_stops_the_range_until_the_button_is_pressed(mounted, job):
    fault = start_misfit(mounted.start(job, stop_after_m=0.5))
    mounted.until(lambda: mounted.on("horn") and mounted.on("stop") and not mounted.on("green"))
    mounted.pins(PINS["button"]).drive_low()
    mounted.until(lambda: mounted.on("red") and not mounted.on("horn") and not mounted.on("stop"))
    assert mounted.rows("SELECT screen, acknowledged_by FROM defects WHERE acknowledged_s") == [(2, "button")]
    mounted.on_range(lambda line: line.put_right(fault))
    mounted.until(lambda: mounted.on("green") and not mounted.on("red"))


def test_it_alarms_with_no_host(mounted, job, tmp_path):
    mounted.url = str(tmp_path / "unplugged")
    start_misfit(mounted.start(job))
    mounted.until(lambda: mounted.on("horn"))
    assert mounted.told() == {}


def test_silence_runs_out_and_a_stale_acknowledgement_quiets_nothing(mounted, job):
    start_misfit(mounted.start(job))
    ((run, number),) = mounted.rows("SELECT key, number FROM defects JOIN runs ON runs.id = run_id AND kind = 'misfit'")
    assert mounted.send("silence", seconds=0.5)["horn"] is False
    mounted.until(lambda: not mounted.on("horn"))
    mounted.until(lambda: mounted.on("horn"))
    assert mounted.send("acknowledge", run="an earlier run", id=number) == {"ids": []}
    assert mounted.send("acknowledge", run=run, id=number, by="Asha") == {"ids": [number]}
    assert mounted.rows("SELECT acknowledged_by FROM defects WHERE acknowledged_s") == [("Asha",)]


def test_hung_inspection_loses_the_green_and_starves_the_watchdog(mounted, job, monkeypatch):
    monkeypatch.setattr(tower, "STALE_S", 0.3)
    monkeypatch.setattr(tower, "Alarm", lambda *policy: alarm.Alarm(*policy, blind_after_ms=100))
    mounted.start(job, stop_after_m=0).until(lambda: mounted.on("green"))
    mounted.turning.clear()
    mounted.until(lambda: mounted.on("amber") and not mounted.on("green"))
    progress = mounted.progress
    mounted.until(lambda: not mounted.on("amber"))
    assert mounted.progress <= progress + 1 and not mounted.on("stop")
    mounted.turning.set()
    mounted.until(lambda: mounted.on("green"))


def test_a_stalled_camera_is_told_and_its_cloth_is_booked_as_not_inspected(mounted, job, monkeypatch):
    mounted.start(job).until(lambda: mounted.on("green"))
    mounted.stalled = True
    mounted.until(lambda: mounted.told().get("state") == "camera_stall")
    monkeypatch.setattr(runner, "HOPELESS_STALL_S", 0)
    mounted.send("silence")
    progress = mounted.progress
    mounted.send("silence")
    assert mounted.progress == progress
    mounted.on_range(lambda line: line.drop(20))
    mounted.stalled = False
    ((missed_mm,),) = mounted.rows("SELECT end_mm - start_mm FROM uninspected WHERE reason = 'camera_stall'")
    assert missed_mm == pytest.approx(20 * mounted.line.advance_mm, rel=0.1)


@pytest.mark.parametrize("active_low", [False, True])
def test_outputs_are_off_before_their_pins_are_let_go(pins, active_low):
    panel = Panel(UnitConfig(pins={"stop": 24}, active_low=active_low))
    assert pins(24).state == active_low
    panel.show({"stop": True})
    assert pins(24).state != active_low
    panel.close()
    assert [change.state for change in pins(24).states][-2:] == [not active_low, active_low]


def test_outputs_off_clears_what_a_killed_unit_left(pins, tmp_path):
    pins(24).output_with_state(True)
    (tmp_path / "edge.toml").write_text("[pins]\nstop = 24")
    result = CliRunner().invoke(main, ["edge", "--config", str(tmp_path / "edge.toml"), "--outputs-off"])
    assert result.exit_code == 0 and not pins(24).state


def test_a_pin_in_use_is_named(pins):
    panel = Panel(UnitConfig(pins={"red": 22}))
    with pytest.raises(InputError, match=r"GPIO 22 \(horn\)"):
        Panel(UnitConfig(pins={"green": 17, "horn": 22}))
    panel.close()
