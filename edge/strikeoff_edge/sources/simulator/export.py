"""Writes a simulated job and its frames as a mill would have them."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from strikeoff_edge.files.newjob import format_job
from strikeoff_edge.sources.simulator.artwork import OVERSAMPLING
from strikeoff_edge.sources.simulator.line import Range


def write_job(line: Range, folder: str | Path, separations: bool = True) -> Path:
    """Write job.toml, with a Group 4 TIFF for each solid screen and a grey one for each tonal screen."""
    design, folder = line.design, Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    screens: list[dict[str, object]] = []
    for index, name in enumerate(design.screen_names if separations else ()):
        film, dpi = 255 - design.covers[index], 25.4 / design.pitch_mm
        path = folder / f"{index + 1:02} {name}.tif"
        if design.tonal[index]:
            PIL.Image.fromarray(film).save(path, compression="packbits", dpi=(dpi, dpi))
        else:
            bits = cv2.resize(film, None, fx=OVERSAMPLING, fy=OVERSAMPLING) > 127
            PIL.Image.fromarray(bits).save(path, compression="group4", dpi=(OVERSAMPLING * dpi,) * 2)
        screens.append({"name": name, "file": path.name})
    job = {"name": design.name, "circumference_mm": design.circumference_mm}
    camera = {"mm_per_pixel": line.mount.mm_per_pixel, "frame_advance_mm": round(line.advance_mm, 1) or None}
    (folder / "job.toml").write_text(format_job(job, camera, screens), encoding="utf-8")
    return folder / "job.toml"


def write_frames(frames: Iterable[np.ndarray], folder: str | Path, suffix: str = ".png") -> Path:
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, 1):
        _, encoded = cv2.imencode(suffix, cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        (folder / f"frame_{number}{suffix}").write_bytes(encoded.tobytes())
    return folder
