"""`strikeoff edge`: the unit."""

import os
from pathlib import Path
from typing import Any

import click

from strikeoff_host.commands._output import json_option, print_json
from strikeoff_host.commands._unit import unit_config, unit_options


@click.command()
@click.option("--job", type=click.Path(path_type=Path), metavar="FILE", help="A taught job. Default: the last one.")
@unit_options
@click.option("--threads", type=click.IntRange(1, 16), help="Cores for each frame. Default: all but one.")
@click.option("--outputs-off", is_flag=True, help="Only switch off the tower, horn and relay.")
@json_option
def command(job: Path | None, threads: int | None, outputs_off: bool, as_json: bool, **options: Any) -> None:
    """Run the unit: inspect, drive the tower and report to the host.

    A camera runs until it is stopped. A folder is replayed as a new run, and the command ends once the host has
    acknowledged everything.

    \b
    Examples:
      strikeoff edge --config /etc/strikeoff/edge.toml
      strikeoff edge --job meadow.job --source frames --link tcp://127.0.0.1:7400 --unit range-1 --spool spool
    """
    config = unit_config(**options)
    if outputs_off:
        from strikeoff_edge.unit.gpio import Panel

        Panel(config).close()
        return
    if not (config.link and config.unit and config.spool):
        missing = next(name for name in ("link", "unit", "spool") if not getattr(config, name))
        raise click.UsageError(f"Give --{missing}, or {missing} in the file named by --config.")

    import logging

    from strikeoff_edge.unit.service import serve

    logging.basicConfig(format="%(message)s", level=logging.WARNING if as_json else logging.INFO)
    outcome = serve(config, job, threads or max(1, (os.cpu_count() or 1) - 1))
    if as_json:
        print_json(outcome)
    else:
        rest = "The host has everything." if outcome["delivered"] else f"The rest waits in {config.spool}."
        click.echo(f"Last run: {outcome['frames']} frames, {outcome['length_mm'] / 1000:.1f} m. {rest}")
