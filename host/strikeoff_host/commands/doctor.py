"""`strikeoff doctor`: checks a mounted unit."""

from dataclasses import asdict
from itertools import chain
from typing import Any

import click

from strikeoff_host.commands._output import json_option, print_json
from strikeoff_host.commands._unit import unit_config, unit_options

COLOURS = {"ok": "green", "change": "red", "unknown": "yellow"}


@click.command()
@unit_options
@click.option("--speed", "speed_m_min", type=click.FloatRange(0.1, 1000), help="Top speed in m/min. Default: measured.")
@json_option
def command(speed_m_min: float | None, as_json: bool, **options: Any) -> None:
    """Check camera, light, link, disk and power, and say what to change.

    Stop the unit's service first, because only one program can have the camera.

    \b
    Example:
      strikeoff doctor --config /etc/strikeoff/edge.toml --speed 80
    """
    from strikeoff_edge.unit.doctor import check_unit
    from strikeoff_edge.unit.doctor_camera import check_camera

    config = unit_config(**options)
    for check in chain(check_camera(config, speed_m_min), check_unit(config)):
        if as_json:
            print_json(asdict(check))
        else:
            click.echo(f"{click.style(check.state.ljust(8), fg=COLOURS[check.state])}{check.name:10}{check.message}")
