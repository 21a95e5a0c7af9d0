"""`strikeoff record`: saves frames from the camera."""

from contextlib import closing, suppress
from pathlib import Path

import click

from strikeoff_host.commands._output import json_option, print_json, progress
from strikeoff_host.commands._unit import config_option, unit_config


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@config_option
@click.option("--frames", "count", type=click.IntRange(1, 99_999), default=24, show_default=True)
@click.option("--format", "suffix", type=click.Choice(["png", "jpg"]), default="png", help="jpg is quicker to save.")
@json_option
def command(folder: Path, config_file: Path | None, count: int, suffix: str, as_json: bool) -> None:
    """Save frames of the running cloth, for teaching and replay.

    A frame is taken each time the cloth has moved 0.6 of the view. Ctrl-C ends early and keeps what was taken.

    \b
    Example:
      strikeoff record good --config /etc/strikeoff/edge.toml --frames 24
    """
    from strikeoff_edge.unit.opening import open_source
    from strikeoff_edge.unit.recording import Recording

    config = unit_config(config_file, source="camera")
    recording = Recording(folder, f".{suffix}", config.camera.mm_per_pixel)
    with open_source(config) as source, closing(recording.take(source, count)) as paths, suppress(KeyboardInterrupt):
        for _ in progress(paths, "Recording", count):
            pass
    advance_mm = recording.sampler.frame_advance_mm()
    if as_json:
        print_json({"frames": recording.frames, "frame_advance_mm": advance_mm, "late_frames": recording.late_frames})
        return
    click.echo(f"Saved {recording.frames} frames in {folder}.")
    if advance_mm:
        click.echo(f"For the job file: mm_per_pixel = {config.camera.mm_per_pixel}, frame_advance_mm = {advance_mm}")
    if recording.late_frames:
        click.echo(f"The disk fell behind at {recording.late_frames} frames, so cloth is missing. Try --format jpg.")
