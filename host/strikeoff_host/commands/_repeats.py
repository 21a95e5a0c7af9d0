"""What the commands on bands share: their options, and a batch in which a bad file keeps its line."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import print_json, progress

Read = TypeVar("Read")
Result = TypeVar("Result")

method_option = click.option(
    "--method",
    type=click.Choice(["auto", "synthetic", "cost", "histogram"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="How to find the interval. The last three are the published methods.",
)
machine_option = click.option(
    "--machine", type=click.Path(path_type=Path), metavar="FILE", help="TOML or CSV list of rollers, to name the part."
)
dpi_option = click.option(
    "--dpi", type=click.FloatRange(50, 4800), help="Resolution, if the scan's own is absent or wrong."
)
direction_option = click.option(
    "--direction",
    type=click.Choice(["down", "across"], case_sensitive=False),
    default="down",
    show_default=True,
    help="How the paper went through the printer, as the scan shows it: across for a page fed sideways.",
)
pool_option = click.option("--pool", is_flag=True, help="The files are from one machine: pool their evidence.")


class Batch:
    """Prints a result for each file in order, and fails at the end if any file did."""

    def __init__(self, paths: Sequence[Path], as_json: bool, pool: bool, method: str) -> None:
        if pool and method != "auto":
            raise click.UsageError("--pool needs --method auto: the published methods take one page at a time.")
        self._paths, self._as_json, self._pool = paths, as_json, pool
        self._errors: list[str] = []

    def results(
        self, read: Callable[[Path], Read], judge: Callable[[list[Read]], list[Result]]
    ) -> Iterator[tuple[Path, Result]]:
        """Each good file with its result, judged alone or with all the others."""
        group: list[tuple[Path, Read | str]] = []
        for number, path in enumerate(progress(self._paths, "Measuring"), 1):
            try:
                group.append((path, read(path)))
            except InputError as error:
                group.append((path, str(error)))
            if not self._pool or number == len(self._paths):
                yield from self._judged(group, judge)
                group = []
        if self._errors:
            more = f" (and {len(self._errors) - 1} more files failed)" if len(self._errors) > 1 else ""
            raise InputError(self._errors[0] + more)

    def _judged(
        self, group: list[tuple[Path, Read | str]], judge: Callable[[list[Read]], list[Result]]
    ) -> Iterator[tuple[Path, Result]]:
        try:
            results = iter(judge([item for _, item in group if not isinstance(item, str)]))
        except InputError as error:
            group = [(path, item if isinstance(item, str) else f"{path}: {error}") for path, item in group]
        for path, item in group:
            if not isinstance(item, str):
                yield path, next(results)
                continue
            self._errors.append(item)
            if self._as_json:
                print_json({"file": str(path), "error": item})
            elif len(self._paths) > 1:
                click.echo(item)

    def show(self, path: Path, report: dict[str, Any], lines: Sequence[str]) -> None:
        if self._as_json:
            print_json({"file": str(path), **report})
        else:
            click.echo("\n".join(lines))
