"""The process that reads separations and teaches. It takes one JSON request on its input, and answers in JSON."""

import json
import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.files.newjob import describe_folder, format_job
from strikeoff_edge.files.separations import load_separations

Plan = dict[str, Any]

_FILM_PIXELS = 240
_FIT_PIXELS = 1400


def describe(folder: str, options: dict[str, Any]) -> Plan:
    """Checks every separation, and draws a small picture of each in the subfolder `films`."""
    found = describe_folder(Path(folder), **options)
    keys = tomllib.loads(found.text)
    films = Path(folder, "films")
    films.mkdir()
    plan: Plan = {"job": {key: value for key, value in keys.items() if key not in ("camera", "screen")}}
    plan |= {"screens": found.screens, "repeat_mm": found.repeat_mm, "skipped": found.skipped}
    job_file = read_job_file(_write_job_file(plan, Path(folder), films, {"mm_per_pixel": 1}))
    job_file.path.unlink()
    for number, cover in enumerate(load_separations(job_file, max(found.repeat_mm) / _FILM_PIXELS).covers, 1):
        Image.fromarray(255 - cover).save(films / f"{number}.png")
    return plan


def teach_unit(
    plan: Plan, design: str, frames: str, camera: dict[str, Any], mode: Literal["run", "setup"], folder: str
) -> dict[str, Any]:
    """Leaves `taught.job` and `fit.jpg` in the folder."""
    from strikeoff_edge.job import save_job
    from strikeoff_edge.teach.folder import read_good_frames
    from strikeoff_edge.teach.picture import draw_fit
    from strikeoff_edge.teach.teaching import teach
    from strikeoff_edge.unit.shelf import name_for

    job_file = read_job_file(_write_job_file(plan, Path(design), Path(folder), camera))
    pictures = read_good_frames(Path(frames))
    job = teach(replace(job_file, settings=replace(job_file.settings, mode=mode)), pictures)
    save_job(job, Path(folder, "taught.job"))
    if mode == "run":
        fit = draw_fit(job, pictures)
        fit.thumbnail((_FIT_PIXELS, _FIT_PIXELS))
        fit.save(Path(folder, "fit.jpg"), quality=82)
    view = {"shape": job.frame_shape, "mm_per_pixel": job.mm_per_pixel, "tilt_deg": job.mount.tilt_deg}
    facts = {"names": job.screen_names, "swatches": job.swatches, "warnings": job.warnings, "view": view}
    return facts | {"name": name_for(Path(folder, "taught.job"))}


def _write_job_file(plan: Plan, design: Path, folder: Path, camera: dict[str, Any]) -> Path:
    screens = [screen | {"file": str(design / screen["file"])} for screen in plan["screens"]]
    path = folder / "job.toml"
    path.write_text(format_job(plan["job"], camera, screens), encoding="utf-8")
    return path


def main() -> None:
    request = json.load(sys.stdin)
    answer: dict[str, Any]
    try:
        answer = {"result": describe(**request) if sys.argv[1] == "describe" else teach_unit(**request)}
    except (InputError, OSError) as error:
        answer = {"error": str(error)}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
