"""What every command shares: `--json` and the progress bar."""

import json
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

import click

Item = TypeVar("Item")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON lines and nothing else.")


def print_json(record: dict[str, Any]) -> None:
    click.echo(json.dumps(record, allow_nan=False))


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """The same items, with a bar on standard error when that is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total=total, console=Console(stderr=True), transient=True)
