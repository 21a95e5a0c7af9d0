import json
import os
import sys
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from strikeoff_edge.errors import InputError
from strikeoff_edge.sources import camera_setup
from strikeoff_edge.sources.camera import Camera
from strikeoff_edge.unit.config import CameraConfig
from strikeoff_edge.unit.gpio import Encoder
from strikeoff_edge.unit.source import Frame, Lost
from unit.fake_camera import CONTROLS, Picamera2, Sensor

PICTURE = np.random.default_rng(0).integers(1, 255, (64, 100, 3), np.uint8)


@pytest.fixture
def sensor(monkeypatch):
    return Sensor(lambda time_s: PICTURE).install(monkeypatch)


def next_of(items, kind):
    return next(item for item in islice(items, 100) if isinstance(item, kind))


def pulse(pin, times):
    for _ in range(times):
        pin.drive_low()
        pin.drive_high()


def test_the_first_frame_is_settled_rgb_and_not_copied(sensor):
    with closing(Camera(CameraConfig()).items()) as items:
        pixels = next_of(items, Frame).pixels
        assert np.array_equal(pixels, PICTURE)
        assert pixels.strides[0] > 300 and not pixels.flags.writeable
        next_of(items, Frame)
        assert not pixels.any(), "its buffer went back to the camera"
    assert not sensor.cameras[0].is_open


def test_everything_that_adapts_is_fixed(sensor):
    sensor.controls = (*CONTROLS, "AfMode", "LensPosition")
    camera = camera_setup.open_camera(CameraConfig(fps=50, exposure_us=300, gain=2, red_gain=1.5, focus_mm=500))
    assert camera.controls == {
        "ExposureTime": 300,
        "AnalogueGain": 2,
        "FrameDurationLimits": (20_000, 20_000),
        "AwbEnable": False,
        "ColourGains": (1.5, 2.0),
        "NoiseReductionMode": 0,
        "Sharpness": 0,
        "AfMode": 0,
        "LensPosition": 2.0,
    }
    assert camera.tuning["algorithms"] == [{"rpi.alsc": {"n_iter": 0}}, {"rpi.contrast": {"ce_enable": 0}}]
    assert camera.config["colour_space"] == "sYCC"


def test_a_rate_beyond_the_sensor_gives_its_fastest(sensor):
    assert camera_setup.open_camera(CameraConfig(fps=200)).frame_us == 16_562


def test_silent_drops_are_counted(sensor):
    camera = Camera(CameraConfig(fps=50))
    with closing(camera.items()) as items:
        before_s = next_of(items, Frame).time_s
        sensor.skip = 7
        assert next_of(items, Frame).time_s - before_s == pytest.approx(8 / 50)
        next_of(items, Frame)
        assert camera.health()["camera"] == {"state": "ok", "fps": 50, "dropped": 7, "stalls": 0, "problem": None}


def test_a_stall_is_reported_once_and_the_camera_comes_back(sensor):
    camera = Camera(CameraConfig(stall_s=0.1))
    with closing(camera.items()) as items:
        next_of(items, Frame)
        sensor.hung, sensor.plugged_in = True, False
        assert next_of(items, Lost).reason == "camera_stall"
        assert list(islice(items, 3)) == [None] * 3
        assert camera.health()["camera"]["state"] == "stalled"
        assert "No camera" in camera.health()["camera"]["problem"]
        sensor.plugged_in = True
        assert np.array_equal(next_of(items, Frame).pixels, PICTURE)
        assert camera.health()["camera"] == {"state": "ok", "fps": 60, "dropped": 0, "stalls": 1, "problem": None}


def test_without_triggers_it_waits_unless_the_encoder_says_that_cloth_moves(sensor, pins):
    with closing(Encoder(16, 100)) as encoder:
        camera = Camera(CameraConfig(triggered=True, stall_s=0.1), encoder)
        with closing(camera.items()) as items:
            next_of(items, Frame)
            sensor.hung = True
            assert list(islice(items, 3)) == [None] * 3
            assert camera.health()["camera"]["state"] == "waiting"
            sensor.hung = False
            next_of(items, Frame)
            assert len(sensor.cameras) == 1
            sensor.hung = True
            next(items)
            pulse(pins(16), 11)
            next_of(items, Lost)
            assert "trigger wire" in camera.health()["camera"]["problem"]


def test_triggering_raises_libcameras_timeout_and_needs_the_drivers_mode(sensor, monkeypatch, tmp_path):
    read, opened = [], Picamera2.__init__

    def open_and_read(*arguments, **options):
        read.append(json.loads(Path(os.environ["LIBCAMERA_RPI_CONFIG_FILE"]).read_text()))
        opened(*arguments, **options)

    monkeypatch.setattr(Picamera2, "__init__", open_and_read)
    monkeypatch.setattr(camera_setup, "SENSOR_MODULES", tmp_path)
    switch = tmp_path / "imx296/parameters/trigger_mode"
    switch.parent.mkdir(parents=True)
    switch.write_text("0\n")
    with pytest.raises(InputError, match=r"imx296\.trigger_mode=1"):
        camera_setup.open_camera(CameraConfig(triggered=True))
    switch.write_text("1\n")
    camera_setup.open_camera(CameraConfig(triggered=True))
    assert read[0]["target"] == "pisp" and read[0]["pipeline_handler"]["camera_timeout_value_ms"] > 86_400_000


def test_the_encoder_is_read_at_the_time_of_exposure(pins):
    with closing(Encoder(16, 2.5)) as encoder:
        pulse(pins(16), 4)
        exposed_s = time.monotonic()
        time.sleep(0.002)
        pulse(pins(16), 6)
        assert (encoder.travel_mm(exposed_s), encoder.travel_mm(time.monotonic())) == (10, 25)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (CameraConfig(sensor="imx477"), 'set sensor = "imx296"'),
        (CameraConfig(sensor="imx999"), "no tuning"),
        (CameraConfig(size=(640, 480)), r"it gives \(100, 64\)"),
    ],
)
def test_a_wrong_config_is_named_and_frees_the_camera(sensor, config, cause):
    with pytest.raises(InputError, match=cause):
        next(Camera(config).items())
    assert not any(camera.is_open for camera in sensor.cameras)


def test_a_camera_that_cannot_be_fixed_is_refused(sensor):
    sensor.controls = ("AnalogueGain",)
    with pytest.raises(InputError, match="ExposureTime"):
        next(Camera(CameraConfig()).items())


def test_without_picamera2_it_says_how_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "libcamera", None)
    with pytest.raises(InputError, match=r"install\.sh"):
        next(Camera(CameraConfig()).items())
