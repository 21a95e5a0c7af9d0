"""`strikeoff inspect`."""

from pathlib import Path
from typing import Any

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import json_option, print_json, progress


@click.command("inspect", short_help="Inspect a folder of recorded frames.")
@click.argument("job", type=click.Path(path_type=Path))
@click.argument("folder", type=click.Path(path_type=Path))
@json_option
def command(job: Path, folder: Path, as_json: bool) -> None:
    """Inspect the frames in FOLDER, in natural order, against the taught JOB.

    \b
    Example:
      strikeoff inspect meadow.job monday
    """
    from strikeoff_edge import Inspector, load_job
    from strikeoff_edge.files.images import list_frames
    from strikeoff_edge.files.raster import decoding_threads
    from strikeoff_edge.sources.folder import read_frames

    taught, paths = load_job(job), list_frames(folder)
    frames = read_frames(paths)  # decoded while the exemplar is drawn
    inspector, problems = Inspector(taught, threads=decoding_threads()), []
    for path, frame in zip(paths, progress(frames, "Inspecting", len(paths)), strict=True):
        if isinstance(frame, InputError):
            problems.append(str(frame))
        else:
            try:
                inspector.feed(frame)
                continue
            except InputError as error:
                problems.append(f"{path}: {error}")
        inspector.skip("unreadable")
    report: dict[str, Any] = inspector.finish() | {"unreadable": problems}
    if len(problems) == len(paths):
        raise InputError(problems[0])
    if not report["inspected_mm"]:
        reasons = {stretch["reason"] for stretch in report["uninspected"]} - {"unreadable", "dropped"}
        cause = (
            "they show another design or colourway"
            if "lost_lock" in reasons
            else f"they are {' or '.join(sorted(reasons))}"
        )
        raise InputError(f"{folder}: no frame matches {taught.name}; {cause}")
    if as_json:
        print_json(report)
    else:
        _summarise(report)


def _summarise(report: dict[str, Any]) -> None:
    def metres(record: dict[str, Any]) -> str:
        return f"{record['start_mm'] / 1000:8.2f} to {record['end_mm'] / 1000:.2f} m"

    count = len(report["defects"])
    lengths = f"{report['inspected_mm'] / 1000:.2f} of {report['length_mm'] / 1000:.2f} m inspected"
    click.echo(f"{report['frames']} frames, {lengths}: {count or 'no'} defect{'' if count == 1 else 's'}.")
    for defect in report["defects"]:
        click.echo(f"{metres(defect)}  {defect['kind']} ({defect['confidence']:.0%}). {defect['remedy']}")
    for stretch in report["uninspected"]:
        click.echo(f"{metres(stretch)}  not inspected ({stretch['reason'].replace('_', ' ')})")
    if report["interval_mm"]:
        click.echo(f"Bands repeat every {report['interval_mm']:.1f} mm.")
    for line in [notice["message"] for notice in report["notices"]] + report["unreadable"]:
        click.echo(line)
