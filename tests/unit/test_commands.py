import json
from dataclasses import replace

import pytest

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import list_frames, read_image
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.job import load_job, save_job
from strikeoff_edge.sources.simulator import small_range, write_job
from strikeoff_edge.teach.teaching import teach
from strikeoff_edge.unit import teaching
from strikeoff_host import client


def inspecting(unit, **expected):
    return unit.until(lambda: (expected | {"state": "inspecting"}).items() <= unit.told().items() and unit.told())


def renamed(job, name, folder):
    save_job(replace(load_job(job), name=name), folder / "renamed.job")
    return folder / "renamed.job"


def test_a_new_unit_is_aimed_and_taught_over_the_link(mounted, tmp_path):
    mounted.start()
    aim = mounted.until(lambda: mounted.told().get("aim"))
    assert mounted.told()["state"] == "no_job" and aim["focus"] > 0.5 and aim["advice"] is None
    assert mounted.until(lambda: client.latest_view(mounted.db, "unit")).startswith(b"\xff\xd8")
    mounted.send("mount", mm_per_pixel=0.4)
    taken = mounted.send("teach", circumference_mm=160)
    paths = list_frames(client.frames_folder(mounted.db, "unit", taken["batch"]))
    assert len(paths) == taken["frames"] and len(paths) * taken["frame_advance_mm"] > 2 * 160
    assert taken["frame_advance_mm"] == pytest.approx(mounted.line.advance_mm, abs=0.1)
    job_file = read_job_file(write_job(small_range(), tmp_path / "design"))
    save_job(teach(job_file, [read_image(path).pixels for path in paths]), tmp_path / "new.job")
    inspecting(mounted, run=mounted.send("change_job", tmp_path / "new.job")["run"])
    mounted.on_range(lambda line: line.start("misfit", 3))
    assert mounted.rows("SELECT kind, screen FROM defects JOIN pictures ON defect_id = id") == [("misfit", 3)]


def test_teaching_on_stopped_cloth_says_so(mounted, monkeypatch):
    monkeypatch.setattr(teaching, "PATIENCE_S", 0.3)
    mounted.line.speed_m_min = 0
    with pytest.raises(InputError, match="no fresh cloth"):
        mounted.start().send("teach")


def test_job_settings_and_mount_outlast_a_restart(mounted, job, tmp_path):
    mounted.start(job)
    mounted.send("mount", operator_side="right", web_offset_mm=560)
    mounted.send("change_job", renamed(job, "Second", tmp_path), colourway="Dusk", settings={"stations": [1, 2, 5, 7]})
    mounted.send("settings", settings={"misfit_mm": 0.5, "masks_mm": [[0, 12]]}, by="Asha")
    before = inspecting(mounted, job="Second")["run"]
    mounted.stop()
    mounted.start().until(lambda: mounted.told().get("run") not in (None, before))
    told = inspecting(mounted, job="Second", colourway="Dusk", mount={"operator_side": "right", "web_offset_mm": 560})
    assert {"misfit_mm": 0.5, "masks_mm": [[0, 12]], "operator_side": "right"}.items() <= told["settings"].items()
    assert [screen["station"] for screen in told["screens"]] == [1, 2, 5, 7]
    ((settings,),) = mounted.rows("SELECT settings FROM run_settings WHERE changed_by = 'Asha'")
    assert json.loads(settings)["misfit_mm"] == 0.5
    mounted.send("change_job", job=load_job(job).name)
    assert inspecting(mounted, job=load_job(job).name)["settings"]["misfit_mm"] == 0.3


def test_a_refused_command_changes_nothing(mounted, job, tmp_path):
    taught = load_job(job)
    save_job(replace(taught, mount=replace(taught.mount, frame_shape=(240, 256))), tmp_path / "narrow.job")
    (tmp_path / "torn.job").write_bytes(job.read_bytes()[:-500])
    before = inspecting(mounted.start(job))
    kept = {path.name: path.read_bytes() for path in (mounted.spool / "jobs").iterdir()}
    for command, file, arguments, cause in [
        ("change_job", tmp_path / "torn.job", {}, "damaged"),
        ("change_job", tmp_path / "narrow.job", {}, "taught on 256 x 240 frames and this camera gives 320 x 240"),
        ("change_job", renamed(job, "B", tmp_path), {"settings": {"stations": [1, 1, 2, 3]}}, "4 different stations"),
        ("change_job", None, {"job": "Unheard of"}, "has no job 'Unheard of'"),
        ("settings", None, {"settings": {"delta_e": 4, "misfit": 1}}, "did you mean misfit_mm"),
        ("settings", None, {"settings": {"delta_e": 4, "masks_mm": [[9, 2]]}}, "from before to"),
        ("settings", None, {"settings": {"mode": "off"}}, "one of run, setup, wash"),
        ("settings", None, {"settings": [1]}, "expected names with values"),
        ("mount", None, {"operator_side": "right", "mm_per_pixel": 40}, "mm_per_pixel must be"),
        ("settings", None, {"settings": {"masks_mm": [[1, 2]] * 9000}}, "at most 100"),
        ("settings", None, {"settings": {"priors": [1] * 20_000}}, "at most 255"),
        ("silence", None, {"seconds": 86400}, "from 0 to 3600"),
        ("new_roll", None, {"customer": "x" * 7000}, "longer than 200"),
        ("teach", None, {"batch": "../up"}, "letters, digits"),
        ("nudge", None, {"screen": 9}, "must be printing"),
        ("demo", None, {"action": "scatter"}, "no command 'demo'"),
    ]:
        with pytest.raises(InputError, match=cause):
            mounted.send(command, file, **arguments)
    mounted.until(lambda: mounted.told()["frames"] > before["frames"])
    inspecting(mounted, **{key: before[key] for key in ("run", "settings", "mount")})
    assert kept == {path.name: path.read_bytes() for path in (mounted.spool / "jobs").iterdir()}


def test_a_kept_job_that_no_longer_loads_leaves_the_unit_reachable(mounted, job):
    mounted.start(job).stop()
    next((mounted.spool / "jobs").glob("*.job")).write_bytes(b"worn out")
    assert "damaged" in mounted.start().until(lambda: mounted.told().get("problem"))
    inspecting(mounted, run=mounted.send("change_job", job)["run"], problem=None)


def test_wash_raises_nothing_and_is_booked(mounted, job):
    inspecting(mounted.start(job))
    mounted.send("settings", settings={"mode": "wash"})
    fault = mounted.on_range(lambda line: line.start("missing", 1))
    mounted.until(lambda: mounted.line.position_mm > fault.start_mm + 1000 and mounted.on("amber"))
    mounted.on_range(lambda line: (line.put_right(fault), line.drop(3)))
    mounted.send("settings", settings={"mode": "run"})
    mounted.rows("SELECT 1 FROM uninspected WHERE reason = 'wash'")
    assert mounted.rows("SELECT count(*) FROM defects") == [(0,)]


def test_rolls_start_on_request_and_at_each_seam(mounted, job):
    inspecting(mounted.start(job))
    mounted.send("mount", roll_at_seam=True)
    mounted.send("new_roll", number="4711-01", customer="Åsa & Söner", lot="")
    mounted.on_range(lambda line: line.start("seam"))
    ((seam_mm,),) = mounted.rows("SELECT start_mm FROM defects WHERE kind = 'seam' AND state = 'cleared'")
    first, second = mounted.rows("SELECT number, customer, start_mm FROM rolls JOIN roll_parts ON roll_id = rolls.id")
    assert first[:2] == ("4711-01", "Åsa & Söner")
    assert second == (None, "Åsa & Söner", pytest.approx(seam_mm, abs=10))


@pytest.mark.parametrize(
    ("toward", "move", "learned"),
    [
        ("operator", {"across_mm": 1}, {"operator_side": "right"}),
        ("operator", {"across_mm": -1}, {"operator_side": "left"}),
        ("advance", {"along_mm": -1}, {"advance_reversed": False}),
        ("advance", {"along_mm": 1}, {"advance_reversed": True}),
    ],
)
def test_after_a_nudge_the_advice_is_to_undo_it(mounted, job, toward, move, learned):
    mounted.start(job).until(lambda: all(screen["offset_mm"] for screen in inspecting(mounted)["screens"]))
    ticket = client.start_command(mounted.db, "unit", {"command": "nudge", "screen": 2, "toward": toward})
    mounted.until(lambda: mounted.told()["nudge"])
    mounted.on_range(lambda line: line.adjust(2, **move))
    assert mounted.until(lambda: client.outcome(mounted.db, ticket)["result"]) == {"mount": learned}
    undo = "away from the operator" if toward == "operator" else "retard"
    mounted.until(lambda: undo in (mounted.told()["screens"][1]["advice"] or "").lower())
