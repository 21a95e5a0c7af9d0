"""`strikeoff bench`."""

import os

import click

from strikeoff_host.commands._output import json_option, print_json


@click.command("bench", short_help="Measure how fast this machine inspects.")
@click.option("--columns", default=1456, type=click.IntRange(320, 5000), show_default=True, help="Pixels across.")
@click.option("--rows", default=1088, type=click.IntRange(240, 4000), show_default=True, help="Pixels along.")
@click.option("--mm-per-pixel", default=0.3, type=click.FloatRange(0.1, 0.8), show_default=True)
@click.option("--screens", default=8, type=click.IntRange(2, 24), show_default=True)
@json_option
def command(columns: int, rows: int, mm_per_pixel: float, screens: int, as_json: bool) -> None:
    """Teach and inspect a simulated design, and say what web speed this machine can follow.

    The camera's own frame rate and exposure may set a lower limit: see `strikeoff doctor`.

    \b
    Example:
      strikeoff bench --columns 1456 --rows 1088 --mm-per-pixel 0.3
    """
    from strikeoff_edge import pace

    trial, threads = pace.prepare(columns, rows, mm_per_pixel, screens), os.cpu_count() or 1
    frames = trial.frames(24)
    seconds = pace.time_inspection(trial.job, frames, threads)
    figures = {
        "frame_ms": round(1000 * float(seconds.mean()), 2),
        "worst_frame_ms": round(1000 * float(seconds.max()), 2),
        "copy_ms": round(1000 * float(pace.time_copy(frames).mean()), 2),
        "mpixel_s": round(columns * rows / float(seconds.mean()) / 1e6),
        "width_mm": round(columns * mm_per_pixel),
        "fastest_m_min": round(pace.fastest_m_min(trial.job, float(seconds.mean()))),
        "teach_s": round(trial.teach_s, 1),
        "threads": threads,
    }
    if as_json:
        print_json(figures)
        return
    summary = (
        "{frame_ms} ms a frame, {threads} cores: {mpixel_s} Mpixel/s. Worst {worst_frame_ms} ms; a copy {copy_ms} ms.\n"
        "Inspection alone could follow {width_mm} mm of web at {fastest_m_min} m/min. Teaching took {teach_s} s."
    )
    click.echo(summary.format(**figures))
