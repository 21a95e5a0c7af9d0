"""`strikeoff interval`: the repeat among band positions."""

from pathlib import Path

import click

from strikeoff_host.commands._output import json_option
from strikeoff_host.commands._repeats import Batch, machine_option, method_option, pool_option


@click.command("interval")
@click.argument("lists", nargs=-1, required=True, type=click.Path(path_type=Path))
@machine_option
@method_option
@pool_option
@json_option
def command(lists: tuple[Path, ...], machine: Path | None, method: str, pool: bool, as_json: bool) -> None:
    """Find the repeat among band positions, and name the roller.

    Each list holds positions in mm, one a line.

    \b
    Example:
      strikeoff interval positions.txt --machine printer.toml
    """
    from strikeoff_edge.bands.machine import read_machine
    from strikeoff_edge.bands.positions import judge_lists, read_positions

    batch = Batch(lists, as_json, pool, method)
    rollers = read_machine(machine) if machine else []
    for path, report in batch.results(read_positions, lambda read: judge_lists(read, method, rollers)):
        batch.show(path, report, [f"{path}: {report['message']}"])
