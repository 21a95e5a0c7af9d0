"""The unit's config file: its link, camera, pins and alarm policy."""

from dataclasses import dataclass, field, fields
from pathlib import Path

from strikeoff_edge.files.typed import Table, read_toml
from strikeoff_firmware.alarm import LONGEST_SILENCE_MS, OUTPUTS

INPUTS = ("button", "encoder")


@dataclass(frozen=True)
class CameraConfig:
    sensor: str = "imx296"
    number: int = 0
    size: tuple[int, int] | None = None  # Columns and rows. None is the whole sensor.
    fps: float = 60.0
    exposure_us: int = 200
    gain: float = 1.0
    red_gain: float = 2.0
    blue_gain: float = 2.0
    focus_mm: float | None = None
    triggered: bool = False
    stall_s: float = 2.0
    mm_per_pixel: float | None = None


@dataclass(frozen=True)
class AlarmConfig:
    silence_s: float = 300.0
    stop_after_m: float | None = None
    stop_when_blind: bool = False


@dataclass(frozen=True)
class UnitConfig:
    unit: str | None = None
    link: str | None = None
    key_file: Path | None = None
    source: str = "camera"
    spool: Path | None = None
    camera: CameraConfig = CameraConfig()
    alarm: AlarmConfig = AlarmConfig()
    pins: dict[str, int] = field(default_factory=dict)  # Broadcom numbers, for those of OUTPUTS and INPUTS in use.
    active_low: bool = False
    mm_per_pulse: float | None = None


def _keys(config: type) -> list[str]:
    return [entry.name for entry in fields(config)]


def _read_camera(table: Table) -> CameraConfig:
    usual = CameraConfig()
    size = table.numbers("size", low=64, high=8192)
    if size and (len(size) != 2 or any(side % 2 for side in size)):
        raise table.error("size must be two even numbers, columns and rows, such as [1456, 1088]")
    camera = CameraConfig(
        sensor=table.text("sensor", usual.sensor).lower(),
        number=table.integer("number", usual.number, low=0, high=7),
        size=(int(size[0]), int(size[1])) if size else None,
        fps=table.number("fps", usual.fps, low=1, high=240),
        exposure_us=table.integer("exposure_us", usual.exposure_us, low=10, high=100_000),
        gain=table.number("gain", usual.gain, low=1, high=16),
        red_gain=table.number("red_gain", usual.red_gain, low=0.1, high=8),
        blue_gain=table.number("blue_gain", usual.blue_gain, low=0.1, high=8),
        focus_mm=table.number("focus_mm", None, low=50),
        triggered=table.flag("triggered"),
        stall_s=table.number("stall_s", usual.stall_s, low=0.1, high=20),
        mm_per_pixel=table.number("mm_per_pixel", None, low=0.01, high=5),
    )
    if camera.exposure_us > 1e6 / camera.fps:
        raise table.error(f"exposure_us is longer than a frame at {camera.fps:g} fps; lower one of them")
    return camera


def _read_pins(table: Table) -> dict[str, int]:
    roles: dict[int, str] = {}
    for role in (*OUTPUTS, *INPUTS):
        if role in table:
            pin = table.integer(role, low=2, high=27)
            if pin in roles:
                raise table.error(f"{roles[pin]} and {role} are both on GPIO {pin}")
            roles[pin] = role
    return {role: pin for pin, role in roles.items()}


def read_config(path: Path | None) -> UnitConfig:
    """The file's choices, or with no file the defaults."""
    if path is None:
        return UnitConfig()
    top = read_toml(path, ("unit", "link", "key_file", "source", "spool", "camera", "alarm", "pins"))
    alarm = top.table("alarm", _keys(AlarmConfig))
    pins = top.table("pins", (*OUTPUTS, *INPUTS, "active_low", "mm_per_pulse"))
    if ("encoder" in pins) != ("mm_per_pulse" in pins):
        raise pins.error("encoder and mm_per_pulse go together; give both or neither")
    source = top.text("source", "camera")
    config = UnitConfig(
        unit=top.text("unit", None),
        link=top.text("link", None),
        key_file=top.path("key_file", None),
        source="camera" if source.lower() == "camera" else str(top.path("source")),
        spool=top.path("spool", None),
        camera=_read_camera(top.table("camera", _keys(CameraConfig))),
        alarm=AlarmConfig(
            silence_s=alarm.number("silence_s", AlarmConfig.silence_s, low=1, high=LONGEST_SILENCE_MS / 1000),
            stop_after_m=alarm.number("stop_after_m", None, low=0, high=1000),
            stop_when_blind=alarm.flag("stop_when_blind"),
        ),
        pins=_read_pins(pins),
        active_low=pins.flag("active_low"),
        mm_per_pulse=pins.number("mm_per_pulse", None, low=0.1, high=1000),
    )
    if (config.alarm.stop_after_m is not None or config.alarm.stop_when_blind) and "stop" not in config.pins:
        raise alarm.error("stopping the range needs a relay; give its pin as stop under [pins]")
    return config
