"""`strikeoff history`: one subcommand for each report."""

import sys
from pathlib import Path

import click

from strikeoff_host.commands._output import json_option
from strikeoff_host.queries import export
from strikeoff_host.queries.filters import FILTERS, NAME_TABLES, open_scope, read_scope
from strikeoff_host.queries.plant import holds_simulated_runs
from strikeoff_host.queries.reports import REPORTS, Report

_OPTIONS = {
    **FILTERS,
    "of": "What to rank. The default is station.",
    "by": "Rank within each of these.",
    "find": "Words that must all be part of the number, order, customer or lot.",
    "limit": "At most this many (the latest, or the worst), or `all`.",
}
_METAVARS = {"since": "TIME", "until": "TIME", "screen": "N", "station": "N", "limit": "N", "find": "TEXT"}


@click.group("history")
def command() -> None:
    """Ask the database what went wrong, what it cost and what recurs.

    \b
    Examples:
      strikeoff history defects --db mill.db --since 8h
      strikeoff history cost --db mill.db --of station --by week --since 4w
    """


def _add_subcommand(name: str, report: Report) -> None:
    @command.command(name, help=f"{report.about}\n\n\b\nExample:\n  strikeoff history {name} --db mill.db --since 7d")
    @click.option("--db", required=True, type=click.Path(path_type=Path), help="The host's database.")
    @json_option
    @click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
    def subcommand(db: Path, as_json: bool, as_csv: bool, **typed: str | None) -> None:
        if as_json and as_csv:
            raise click.UsageError("Choose --json or --csv, not both.")
        with open_scope(db) as whole:
            connection = whole.connection
            rows = report.run(connection, typed)
            scope = read_scope(connection, typed)
            for what in NAME_TABLES:
                if scope.only.get(what) == ():
                    click.echo(f"No {what} is called {typed[what]!r}.", err=True)
            if as_json:
                sys.stdout.writelines(export.as_json_lines(rows))
            elif as_csv:
                sys.stdout.buffer.writelines(piece.encode() for piece in export.as_csv(rows))
            else:
                table = export.as_table(rows, report.columns.split())
                sys.stdout.write(next(table, "Nothing matches.\n"))
                sys.stdout.writelines(table)
                simulated = " This database holds simulated history." if holds_simulated_runs(connection) else ""
                click.echo(f"\nTimes are in {scope.site.zone.key}.{simulated}")
            sys.stdout.flush()

    for option in report.parameters():
        choices = report.choices.get(option)
        kind = click.Choice(choices, case_sensitive=False) if choices else click.STRING
        metavar = None if choices else _METAVARS.get(option, "NAME")
        subcommand.params.append(click.Option([f"--{option}"], type=kind, metavar=metavar, help=_OPTIONS[option]))


for _name, _report in REPORTS.items():
    _add_subcommand(_name, _report)
