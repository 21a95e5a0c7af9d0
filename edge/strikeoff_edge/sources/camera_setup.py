"""Opens a Raspberry Pi camera with everything that adapts switched off, so that a colour reads the same all day."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit.config import CameraConfig

BUFFERS = 4
TRIGGER_TIMEOUT_MS = 2_000_000_000
SENSOR_MODULES = Path("/sys/module")


def open_camera(config: CameraConfig) -> Any:
    """A started Picamera2. Raises InputError for what the user must change, RuntimeError for what may pass."""
    try:
        from libcamera import ColorSpace
        from picamera2 import Picamera2
    except ImportError as error:
        raise InputError(
            f"camera: picamera2 cannot be loaded ({error}); on Raspberry Pi OS, install with systemd/install.sh"
        ) from error
    # libcamera reads tuning and timeouts when it first lists the cameras, so nothing may ask about them before this.
    tuning = _fixed_tuning(Picamera2, config.sensor)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as pipeline_file:
        if config.triggered:
            _check_trigger_mode(config.sensor)
            pipeline_file.write(_patient_pipeline(Picamera2.platform.name))
            pipeline_file.flush()
            os.environ["LIBCAMERA_RPI_CONFIG_FILE"] = pipeline_file.name
        camera = Picamera2(config.number, tuning=tuning)
    try:
        model = camera.camera_properties["Model"]
        if not config.sensor.startswith(model):
            raise InputError(f'camera: it is an {model}, not an {config.sensor}; set sensor = "{model}" under [camera]')
        # libcamera names formats by the word, not by the byte: BGR888 is R, G, B in memory.
        wanted = {"format": "BGR888", "size": config.size or tuple(camera.sensor_resolution)}
        camera.configure(
            camera.create_video_configuration(
                dict(wanted), colour_space=ColorSpace.Sycc(), buffer_count=BUFFERS, display=None, encode=None
            )
        )
        given = camera.camera_configuration()["main"]
        if (given["format"], tuple(given["size"])) != (wanted["format"], wanted["size"]):
            raise InputError(
                f"camera: asked for {wanted['size']} in BGR888, it gives {given['size']} in {given['format']}"
            )
        # Only now: configure() resets the controls, and their limits depend on the sensor's mode.
        camera.set_controls(_fixed_controls(config, camera.camera_controls))
        camera.start()
    except BaseException:
        camera.close()
        raise
    return camera


def _fixed_tuning(picamera2: Any, sensor: str) -> dict[str, Any]:
    try:
        tuning: dict[str, Any] = picamera2.load_tuning_file(f"{sensor}.json")
    except RuntimeError as error:
        raise InputError(
            f"camera: libcamera has no tuning for a sensor {sensor!r}; check sensor under [camera]"
        ) from error
    # No control reaches these two, and both follow the picture's content.
    for algorithm, switch in (("rpi.contrast", "ce_enable"), ("rpi.alsc", "n_iter")):
        if any(algorithm in entry for entry in tuning["algorithms"]):
            picamera2.find_tuning_algo(tuning, algorithm)[switch] = 0
    return tuning


def _check_trigger_mode(sensor: str) -> None:
    driver = sensor.partition("_")[0]
    switch = SENSOR_MODULES / driver / "parameters" / "trigger_mode"
    if switch.exists() and switch.read_text().strip() == "0":
        raise InputError(
            f"camera: triggered is set, but the {driver} driver runs free; add {driver}.trigger_mode=1 to cmdline.txt"
        )


def _patient_pipeline(platform: str) -> str:
    """Without this, libcamera takes a stopped range, which sends no triggers, for a dead sensor."""
    handler = {"camera_timeout_value_ms": TRIGGER_TIMEOUT_MS}
    return json.dumps(
        {"version": 1.0, "target": "bcm2835" if platform == "VC4" else "pisp", "pipeline_handler": handler}
    )


def _fixed_controls(config: CameraConfig, advertised: dict[str, tuple[Any, Any, Any]]) -> dict[str, Any]:
    for name in ("ExposureTime", "AnalogueGain", "FrameDurationLimits"):
        if name not in advertised:
            raise InputError(f"camera: it cannot fix its {name}, so colours would drift; use a Raspberry Pi camera")
    frame_us = max(round(1e6 / config.fps), advertised["FrameDurationLimits"][0])
    # AeEnable is left alone: giving exposure and gain already stops it, and sending both can discard them.
    controls = {
        "ExposureTime": config.exposure_us,
        "AnalogueGain": config.gain,
        "FrameDurationLimits": (frame_us, frame_us),
        "AwbEnable": False,
        "ColourGains": (config.red_gain, config.blue_gain),
        "NoiseReductionMode": 0,
        "Sharpness": 0.0,
        "AfMode": 0,
    }
    if config.focus_mm:
        controls["LensPosition"] = 1000 / config.focus_mm
    return {name: value for name, value in controls.items() if name in advertised}
