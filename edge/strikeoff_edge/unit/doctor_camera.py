"""Watches the camera for a moment and judges its picture."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit import aim
from strikeoff_edge.unit.config import CameraConfig, UnitConfig
from strikeoff_edge.unit.doctor import Check
from strikeoff_edge.unit.odometer import Odometer
from strikeoff_edge.unit.opening import no_frames_cause, open_source
from strikeoff_edge.unit.source import Frame, Source

FRAMES = 60
PATIENCE_S = 10.0
# At 50 or 60 fps every frame meets the mains at the same phase, and flicker hides.
OFF_MAINS = 0.93
MOST_FLICKER = 0.01
MOST_STEP_VIEWS = 0.8
MOST_BLUR_PX = 1.0
GAMMA = 2.2


@dataclass
class Sighting:
    pixels: np.ndarray | None = None
    times_s: list[float] = field(default_factory=list)
    speeds_px_s: list[float] = field(default_factory=list)
    travels_mm: list[float] = field(default_factory=list)
    light_ratios: list[np.ndarray] = field(default_factory=list)


def check_camera(config: UnitConfig, speed_m_min: float | None) -> Iterator[Check]:
    try:
        with open_source(replace(config, camera=replace(config.camera, fps=config.camera.fps * OFF_MAINS))) as source:
            seen = _watch(source)
    except InputError as error:
        yield Check("camera", "change", str(error).removeprefix("camera: "))
        return
    if seen.pixels is None:
        yield Check("camera", "change", no_frames_cause(source))
        return
    camera = source.health()["camera"]
    found = f"{seen.pixels.shape[1]} x {seen.pixels.shape[0]}" + (f" at {camera['fps']:g} fps" if camera["fps"] else "")
    if camera["stalls"]:
        yield Check(
            "camera", "change", f"{found}, but it stalled: reseat the ribbon cable, and keep it from motor cables"
        )
    else:
        yield Check("camera", "ok", found)
    focus, (level, clipped) = aim.sharpness(seen.pixels), aim.exposure(seen.pixels)
    yield _judged("focus", f"Sharpness {focus:.2f}", aim.focus_advice(focus))
    yield _judged("exposure", f"The brightest cloth is at {level:.0%}", aim.exposure_advice(level, clipped))
    yield _check_white(seen.pixels, config.camera)
    yield _check_flicker(seen.light_ratios)
    yield _check_coverage(seen, min(seen.pixels.shape[:2]), camera["fps"], config.camera, speed_m_min)


def _judged(name: str, finding: str, advice: str | None) -> Check:
    return Check(name, "change", f"{finding}. {advice}") if advice else Check(name, "ok", finding)


def _watch(source: Source) -> Sighting:
    seen, odometer, frames, deadline_s = Sighting(), Odometer(), 0, time.monotonic() + PATIENCE_S
    with closing(source.items()) as items:
        for item in items:
            if isinstance(item, Frame):
                frames += 1
                _note(seen, item, odometer)
            del item
            if frames == FRAMES or time.monotonic() > deadline_s or source.health()["camera"]["stalls"]:
                break
    return seen


def _note(seen: Sighting, frame: Frame, odometer: Odometer) -> None:
    if seen.pixels is None:
        seen.pixels = frame.pixels.copy()
    step_px = odometer.step_px(frame.pixels)
    if (ratios := odometer.light_ratios()) is not None:
        seen.light_ratios.append(ratios)
    if frame.time_s is not None:
        if step_px is not None:
            seen.speeds_px_s.append(step_px / (frame.time_s - seen.times_s[-1]))
        seen.times_s.append(frame.time_s)
    if frame.travel_mm is not None:
        seen.travels_mm.append(frame.travel_mm)


def _check_white(pixels: np.ndarray, camera: CameraConfig) -> Check:
    colours = pixels[::8, ::8].reshape(-1, 3).astype(np.float32) + 1
    tints = colours / colours[:, 1:2]
    if np.ptp(np.percentile(tints, (5, 95), axis=0), axis=0).max() > 0.1 or np.median(colours[:, 1]) < 60:
        return Check("white", "unknown", "To set the white balance, run this with only white cloth in view")
    red, _, blue = np.median(tints, axis=0) ** GAMMA
    advice = f"Set red_gain = {camera.red_gain / red:.2f} and blue_gain = {camera.blue_gain / blue:.2f}"
    neutral = max(abs(red - 1), abs(blue - 1)) < 0.15
    return _judged("white", f"Red is {red:.2f} of green, and blue {blue:.2f}", None if neutral else advice)


def _check_flicker(light_ratios: list[np.ndarray]) -> Check:
    if len(light_ratios) < 8:
        return Check("flicker", "unknown", "Too few frames overlap to tell; run this with printed cloth at a crawl")
    # Uneven light gives each band a steady ratio as the cloth moves through it. Only flicker makes that vary.
    ratios = np.array(light_ratios) ** GAMMA
    swing = float(np.median(np.abs(ratios - np.median(ratios, axis=0))))
    advice = "That makes false bands: light the cloth from a DC supply with no dimming, and shade it from hall lamps"
    return _judged(
        "flicker", f"The light varies by {swing:.1%} between frames", advice if swing > MOST_FLICKER else None
    )


def _measured_m_min(seen: Sighting, mm_per_pixel: float) -> float:
    if len(seen.travels_mm) > 1 and seen.travels_mm[-1] > seen.travels_mm[0]:
        return (seen.travels_mm[-1] - seen.travels_mm[0]) / (seen.times_s[-1] - seen.times_s[0]) * 60 / 1000
    return statistics.median(seen.speeds_px_s or [0.0]) * mm_per_pixel * 60 / 1000


def _check_coverage(seen: Sighting, view_px: int, fps: float, camera: CameraConfig, speed_m_min: float | None) -> Check:
    if not camera.mm_per_pixel or not fps:
        return Check("coverage", "unknown", "This needs a live camera, and mm_per_pixel under [camera]")
    speed_m_min = speed_m_min or _measured_m_min(seen, camera.mm_per_pixel)
    if not speed_m_min:
        return Check("coverage", "unknown", "The cloth is not seen to move; give the range's top speed as --speed")
    speed_px_s = speed_m_min * 1000 / 60 / camera.mm_per_pixel
    step_views, blur_px = speed_px_s / fps / view_px, speed_px_s * camera.exposure_us / 1e6
    advice = []
    if step_views > MOST_STEP_VIEWS:
        advice.append(f"Cloth would be missed: raise fps to {np.ceil(fps * step_views / MOST_STEP_VIEWS):.0f} or more")
    if blur_px > MOST_BLUR_PX:
        advice.append(f"Cut exposure_us to {int(1e6 * MOST_BLUR_PX / speed_px_s)} and add light")
    finding = (
        f"At {speed_m_min:.0f} m/min the cloth moves {step_views:.0%} of the view a frame, and blurs {blur_px:.1f} px"
    )
    return _judged("coverage", finding, ". ".join(advice))
