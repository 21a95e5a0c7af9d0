"""`strikeoff job`: job files."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import json_option, print_json


@click.group()
def command() -> None:
    """Write job files.

    \b
    Example:
      strikeoff job new designs/meadow
    """


@command.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--name", help="The design's name.  [default: the folder's]")
@click.option(
    "--circumference",
    "circumference_mm",
    type=click.FloatRange(20, 5000),
    metavar="MM",
    help="Of the screens.  [default: the standard one that the repeat fits]",
)
@click.option(
    "--mm-per-pixel", type=click.FloatRange(0.01, 5), metavar="MM", help="The camera's scale.  [default: 0.4]"
)
@click.option(
    "--frame-advance",
    "frame_advance_mm",
    type=click.FloatRange(0.1, 100_000),
    metavar="MM",
    help="Web travel between recorded frames.",
)
@click.option(
    "--dpi", type=click.FloatRange(10, 20_000), metavar="DPI", help="For files that give none, or a wrong one."
)
@click.option("--negative", is_flag=True, help="White prints in these files.")
@click.option("--half-drop/--straight", default=None, help="How repeats join.  [default: as their sides show]")
@click.option("--force", is_flag=True, help="Replace a job.toml that is already there.")
@json_option
def new(folder: Path, force: bool, as_json: bool, **options: Any) -> None:
    """Check the separations in FOLDER and write FOLDER/job.toml.

    Screens take the order of the file names, or of the channels, pages or palette of one file.

    \b
    Example:
      strikeoff job new designs/meadow --mm-per-pixel 0.38
    """
    from strikeoff_edge.files.newjob import describe_folder
    from strikeoff_edge.whole import written_whole

    # Click's ranges let "nan" through.
    if any(value != value for value in options.values()):
        raise click.UsageError("nan is not a number")
    path = folder / "job.toml"
    if path.exists() and not force:
        raise InputError(f"{path}: already there; edit it, or give --force to replace it")
    job = describe_folder(folder, **{key: value for key, value in options.items() if value is not None})
    with written_whole(path) as draft:
        draft.write_bytes(job.text.encode(errors="replace"))
    if as_json:
        print_json({"file": str(path)} | {key: value for key, value in asdict(job).items() if key != "text"})
        return
    width_mm, height_mm = job.repeat_mm
    click.echo(
        f"Wrote {path}: {'half-drop' if job.half_drop else 'straight'} repeat of {width_mm:.1f} x {height_mm:.1f} mm, "
        f"{round(job.circumference_mm / height_mm)} around a {job.circumference_mm:g} mm screen"
    )
    for number, screen in enumerate(job.screens, 1):
        click.echo(f"{number:3}  {screen['name']}  ({screen['file']})")
    for name in job.skipped:
        click.echo(f"Left out {name}: a picture in several colours")
    if job.unused_plates:
        click.echo(f"Left out {', '.join(job.unused_plates)}, as a preview. Give each that prints its own [[screen]]")
    scale = " and set mm_per_pixel for your camera" if options["mm_per_pixel"] is None else ""
    click.echo(f"Check that this is the print order{scale}, then run `strikeoff teach`.")
