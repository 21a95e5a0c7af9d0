"""`strikeoff teach`."""

from pathlib import Path

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import json_option, print_json, progress


@click.command("teach", short_help="Build a taught job from separations and frames of good print.")
@click.argument("job_file", type=click.Path(path_type=Path))
@click.option("--frames", required=True, type=click.Path(path_type=Path), help="A folder of consecutive good frames.")
@click.option("--output", required=True, type=click.Path(path_type=Path), help="The taught job to write.")
@json_option
def command(job_file: Path, frames: Path, output: Path, as_json: bool) -> None:
    """Build a taught job from the separations in JOB_FILE and frames of good print.

    A folder stands for its job.toml. A picture that shows the fit is written beside the job. If JOB_FILE lists
    no screens, the colours are found in the frames alone.

    \b
    Example:
      strikeoff teach meadow/job.toml --frames good --output meadow.job
    """
    from strikeoff_edge.files.jobfile import read_job_file
    from strikeoff_edge.teach.folder import is_replaceable, picture_path, teach_to_file

    wanted = read_job_file(job_file / "job.toml" if job_file.is_dir() else job_file)
    if not output.parent.is_dir() or output.is_dir():
        raise InputError(
            f"{output}: " + ("is a folder; name a file" if output.is_dir() else "its folder does not exist")
        )
    if output.exists() and not is_replaceable(output):
        raise InputError(
            f"{output}: already there, and not a taught job; name another file, such as {job_file.stem}.job"
        )
    job = teach_to_file(wanted, frames, output, lambda items, total: progress(items, "Reading", total))
    screens = [{"name": name, "swatch": swatch} for name, swatch in zip(job.screen_names, job.swatches, strict=True)]
    if as_json:
        facts = {"name": job.name, "mm_per_pixel": round(job.mm_per_pixel, 5), "tilt_deg": round(job.mount.tilt_deg, 2)}
        print_json(facts | {"screens": screens, "warnings": job.warnings, "picture": str(picture_path(output))})
        return
    click.echo(f"Taught {job.name}: {job.mm_per_pixel:.4f} mm a pixel, tilt {job.mount.tilt_deg:+.2f} degrees.")
    for number, screen in enumerate(screens, 1):
        click.echo(f"  {number:2d}  {screen['swatch']}  {screen['name']}")
    for warning in job.warnings:
        click.echo(f"Warning: {warning}")
    click.echo(f"Wrote {output}; {picture_path(output)} shows the fit.")
