import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from link.processes import STRIKEOFF, column, eventually, host_thread, line, running
from strikeoff_edge.job import load_job
from strikeoff_edge.sources.camera import Camera
from strikeoff_edge.sources.simulator import small_range, write_frames
from strikeoff_edge.unit.config import CameraConfig
from strikeoff_edge.unit.run import Run
from strikeoff_edge.unit.source import Frame
from strikeoff_host.cli import main
from unit.fake_camera import Sensor

KEYS = ("kind", "category", "screen", "confidence", "start_mm", "end_mm", "x_mm", "offset_mm", "remedy")
WITH_FAKE_CAMERA = """
import pytest
from strikeoff_edge.sources.simulator import small_range
from strikeoff_host.cli import main
from unit.fake_camera import Sensor
line = small_range(fps=60, speed_m_min=30)
Sensor(lambda time_s: line.frame(), real_time=True).install(pytest.MonkeyPatch())
main()
"""


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    cloth = small_range()
    cloth.start("misfit", 2, start_mm=500, end_mm=1200)
    cloth.start("stick_in", 1, start_mm=1400)
    folder = write_frames(cloth.frames(32), tmp_path_factory.mktemp("frames"))
    (folder / "frame_3.png").write_bytes(b"not a picture")
    return folder


def edge(job, source, link, tmp_path):
    arguments = ["edge", "--source", source, "--link", link, "--unit", "unit", "--spool", tmp_path / "spool", "--json"]
    return [str(each) for each in arguments + (["--job", job] if job else [])]


def printed(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return [json.loads(text) for text in result.stdout.splitlines()]


@pytest.mark.parametrize("kind", ["tcp", "pty"])
def test_a_replay_waits_for_a_late_host_and_logs_what_inspect_finds(job, frames, db, tmp_path, kind):
    with line(kind) as (host_url, url), running([*STRIKEOFF, *edge(job, frames, url, tmp_path)]) as unit:
        eventually((tmp_path / "spool/jobs/index.json").exists)
        with pytest.raises(subprocess.TimeoutExpired):
            unit.wait(0.5)
        with host_thread(db, (host_url,)):
            assert unit.wait(60) == 0
    (report,) = printed("inspect", job, frames)
    logged = printed("history", "defects", "--db", db)
    assert {("misfit", 2), ("stick_in", 1)} <= {(defect["kind"], defect["screen"]) for defect in logged}
    assert [[each[key] for key in KEYS] for each in logged] == [
        [each[key] for key in KEYS] for each in report["defects"]
    ]
    assert column(db, "SELECT length_mm FROM runs WHERE ended_s") == [report["length_mm"]]
    assert "unreadable" in column(db, "SELECT reason FROM uninspected")
    assert len(column(db, "SELECT defect_id FROM pictures")) >= 2


def test_under_systemd_it_reports_ready_feeds_the_watchdog_and_stops_cleanly(job, db, url, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"strikeoff-test-{os.getpid()}"
        systemd.bind("\0" + name)
        systemd.settimeout(60)
        told = {"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "400000", "PYTHONPATH": str(Path(__file__).parents[1])}
        command = [sys.executable, "-c", WITH_FAKE_CAMERA, *edge(job, "camera", url, tmp_path)]
        with running(command, env=os.environ | told, stdout=subprocess.PIPE) as unit:
            assert [systemd.recv(100) for _ in range(9)] == [b"READY=1"] + [b"WATCHDOG=1"] * 8
            unit.send_signal(signal.SIGTERM)
            assert unit.wait(60) == 0 and json.loads(unit.stdout.read())["frames"] > 0
    assert len(column(db, "SELECT length_mm FROM runs WHERE ended_s AND length_mm > 0")) == 1


@pytest.mark.parametrize("with_encoder", [False, True])
def test_cloth_already_seen_is_passed_over_and_none_is_missed(job, with_encoder):
    cloth, taught, events = small_range(fps=60), load_job(job), []
    run = Run(taught, taught.settings, events.append)
    for number in range(400):
        cloth.speed_m_min = min(40, max(0, number - 60) / 4)
        frame = Frame(None, cloth.time_s, cloth.position_mm if with_encoder else None)
        if run.has_seen(frame):
            cloth.drop()
        else:
            run.feed(Frame(cloth.frame(), frame.time_s, frame.travel_mm))
    run.end()
    assert run.status["frames"] < 90 and [event["type"] for event in events if event["type"] != "progress"] == [
        "run_end"
    ]
    assert run.status["inspected_mm"] == pytest.approx(cloth.position_mm + cloth.mount.view_mm[1], rel=0.03)


def test_inspection_takes_the_cameras_own_buffers(job, monkeypatch):
    cloth, taught, events = small_range(), load_job(job), []
    Sensor(lambda time_s: cloth.frame()).install(monkeypatch)
    cloth.start("misfit", 2, start_mm=400)
    run = Run(taught, taught.settings, events.append)
    with closing(Camera(CameraConfig(fps=cloth.fps)).items()) as items:
        for _ in range(16):
            run.feed(next(items))
    assert {(event["kind"], event["screen"]) for event in events if event["type"] == "defect"} == {("misfit", 2)}


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("no job", "give --job"),
        ("not a job", "not a taught job"),
        ("empty", "empty"),
        ("size", "240"),
        ("link", "not a link"),
    ],
)
def test_bad_input_gets_one_line(job, frames, tmp_path, mistake, cause):
    (tmp_path / "empty").mkdir()
    write_frames([frame[:200] for frame in small_range().frames(2)], tmp_path / "size")
    job = {"no job": None, "not a job": frames / "frame_1.png"}.get(mistake, job)
    source = tmp_path / mistake if mistake in ("empty", "size") else frames
    link = "range-1:7400" if mistake == "link" else tmp_path / "unplugged"
    done = subprocess.run([*STRIKEOFF, *edge(job, source, link, tmp_path)], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and cause in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
