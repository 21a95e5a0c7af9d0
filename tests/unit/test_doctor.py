import json
import os

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from strikeoff_edge.files.images import list_frames, read_image
from strikeoff_edge.unit import doctor, recording
from strikeoff_edge.unit.config import CameraConfig, UnitConfig
from strikeoff_edge.unit.doctor_camera import check_camera
from strikeoff_host.cli import main
from unit.fake_camera import Sensor, moving

PX_S_AT_30_M_MIN = 1250


def examine(monkeypatch, scene, speed_m_min=None, **camera):
    Sensor(scene).install(monkeypatch)
    config = UnitConfig(camera=CameraConfig(mm_per_pixel=0.4, **camera))
    return {check.name: check for check in check_camera(config, speed_m_min)}


def to_change(checks):
    return [name for name, check in checks.items() if check.state == "change"]


def test_a_sound_mount_passes_and_its_speed_is_measured(monkeypatch, cloth):
    checks = examine(monkeypatch, moving(cloth, 240, PX_S_AT_30_M_MIN))
    assert to_change(checks) == [] and checks["flicker"].state == "ok"
    assert float(checks["coverage"].message.split()[1]) == pytest.approx(30, abs=1)


@pytest.mark.parametrize(
    ("spoil", "name", "advice"),
    [
        (lambda cloth: cv2.GaussianBlur(cloth, (0, 0), 3), "focus", "focus ring"),
        (lambda cloth: cloth // 3, "exposure", "add light"),
        (lambda cloth: cv2.add(cloth, cloth), "exposure", "shorten exposure_us"),
    ],
)
def test_a_bad_picture_is_named(monkeypatch, cloth, spoil, name, advice):
    checks = examine(monkeypatch, moving(spoil(cloth), 240, PX_S_AT_30_M_MIN))
    assert to_change(checks) == [name] and advice in checks[name].message


def test_noise_does_not_pass_for_focus(monkeypatch, cloth):
    soft = cv2.GaussianBlur(cloth, (0, 0), 4) + np.random.default_rng(0).normal(0, 2, cloth.shape)
    assert "focus" in to_change(examine(monkeypatch, moving(soft.clip(0, 255).astype(np.uint8), 240, 0)))


@pytest.mark.parametrize(("hertz", "row_s"), [(100, 0), (120, 0), (100, 6e-5)])
def test_mains_flicker_is_found_even_at_a_frame_rate_that_would_hide_it(monkeypatch, cloth, hertz, row_s):
    def light(time_s):
        return 1 + 0.03 * np.sin(2 * np.pi * hertz * (time_s + row_s * np.arange(240)))[:, None, None]

    assert to_change(examine(monkeypatch, moving(cloth, 240, PX_S_AT_30_M_MIN, light), fps=60)) == ["flicker"]


def test_uneven_light_is_not_flicker(monkeypatch, cloth):
    falloff = 1 - 0.25 * np.linspace(-1, 1, 240)[:, None, None] ** 2
    assert to_change(examine(monkeypatch, moving(cloth, 240, PX_S_AT_30_M_MIN, lambda _: falloff))) == []


def test_too_fast_a_range_gets_a_rate_and_an_exposure(monkeypatch, cloth):
    coverage = examine(monkeypatch, moving(cloth, 240, 0), speed_m_min=120, fps=10, exposure_us=1000)["coverage"]
    assert "raise fps to 27" in coverage.message and "exposure_us to 200" in coverage.message


def test_white_cloth_gives_the_gains(monkeypatch):
    tinted = np.full((240, 320, 3), 200 * np.array([0.5, 1, 1.25]) ** (1 / 2.2), np.uint8)
    message = examine(monkeypatch, lambda _: tinted)["white"].message
    assert "red_gain = 4.0" in message and "blue_gain = 1.6" in message


@pytest.mark.parametrize(("flags", "word"), [("0x0", "No under"), ("0x50000", "supply"), ("0x80000", "heat")])
def test_power(monkeypatch, tmp_path, flags, word):
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho throttled={flags}\n")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert word in doctor.check_power().message


def test_the_command_reports_every_part_when_nothing_works(monkeypatch, tmp_path, cloth):
    Sensor(moving(cloth, 240, 0)).install(monkeypatch).plugged_in = False
    monkeypatch.setattr(doctor, "LEAST_FREE_MB", 10**12)
    options = ["--link", str(tmp_path / "tty"), "--unit", "a", "--spool", str(tmp_path / "spool"), "--json"]
    result = CliRunner().invoke(main, ["doctor", *options])
    checks = {check["name"]: check for check in map(json.loads, result.stdout.splitlines())}
    assert result.exit_code == 0
    assert [checks[name]["state"] for name in ("camera", "link", "disk")] == ["change"] * 3
    assert "No camera" in checks["camera"]["message"]


def record(tmp_path, *options):
    (tmp_path / "edge.toml").write_text("[camera]\nmm_per_pixel = 0.4")
    arguments = ["record", str(tmp_path / "good"), "--config", str(tmp_path / "edge.toml"), "--json", *options]
    return CliRunner().invoke(main, arguments)


@pytest.mark.parametrize("speed_px_s", [300, PX_S_AT_30_M_MIN])
def test_record_spaces_its_frames_by_the_cloth_and_reports_the_true_advance(monkeypatch, tmp_path, cloth, speed_px_s):
    Sensor(moving(cloth, 240, speed_px_s)).install(monkeypatch)
    reported = json.loads(record(tmp_path, "--frames", "5").stdout)
    first_rows = [read_image(path).pixels[0] for path in list_frames(tmp_path / "good")]
    tops = [np.flatnonzero((cloth == row).all(axis=(1, 2)))[0] for row in first_rows]
    advances_mm = np.diff(tops) % len(cloth) * 0.4
    assert len(tops) == 5 and advances_mm == pytest.approx(0.6 * 96, rel=0.1)
    assert reported["frame_advance_mm"] == pytest.approx(np.median(advances_mm), rel=0.05)
    assert "not empty" in record(tmp_path).stderr


def test_record_gives_up_on_stopped_cloth(monkeypatch, tmp_path, cloth):
    Sensor(moving(cloth, 240, 0)).install(monkeypatch)
    monkeypatch.setattr(recording, "PATIENCE_S", 0.2)
    result = record(tmp_path)
    assert result.exit_code == 1 and "after 1 of 24 frames" in result.stderr
