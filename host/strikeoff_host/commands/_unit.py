"""The options that `edge`, `doctor` and `record` share. Each one overrides the unit's config file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from strikeoff_edge.unit.config import UnitConfig

config_option = click.option(
    "--config", "config_file", type=click.Path(path_type=Path), metavar="FILE", help="The unit's config file."
)


def unit_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--spool", type=click.Path(path_type=Path), metavar="DIR", help="For the outbox and the jobs."),
        click.option("--key-file", type=click.Path(path_type=Path), metavar="FILE", help="From `strikeoff key add`."),
        click.option("--unit", metavar="NAME", help="This unit's name on the host."),
        click.option("--link", metavar="URL", help="A serial device, or tcp://HOST:PORT."),
        click.option("--source", metavar="SOURCE", help="`camera` (the default), or a folder of frames."),
        config_option,
    ):
        command = option(command)
    return command


def unit_config(config_file: Path | None, **options: Any) -> "UnitConfig":
    from strikeoff_edge.unit.config import read_config

    return replace(read_config(config_file), **{key: value for key, value in options.items() if value is not None})
