"""`strikeoff demo`: the whole system on a simulated range."""

from pathlib import Path
from typing import Any

import click

from strikeoff_host.commands._output import json_option, print_json


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes any free port.")
@click.option("--seconds", type=click.FloatRange(0, 1e7), help="Stop after the range has run this long.")
@click.option("--db", type=click.Path(path_type=Path), metavar="FILE", help="Keep the database. Never a real one.")
@click.option("--units", type=click.IntRange(1, 2), default=1, help="2 puts two units side by side over the web.")
@click.option("--auto/--manual", default=True, help="Whether faults come and go by themselves.")
@click.option("--job/--no-job", "taught", default=True, help="Whether the units start with the design taught.")
@click.option("--history/--no-history", default=True, help="Whether a new database gets four simulated weeks.")
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Run a simulated range through the real unit, link, host and dashboard.

    Faults appear and are put right, and the dashboard has buttons to cause more. Ctrl-C stops it.

    \b
    Example:
      strikeoff demo --port 8080
    """
    from strikeoff_edge.service import stop_event

    stop = stop_event()

    import logging

    from strikeoff_host.demo.show import Options, show

    logging.basicConfig(format="%(message)s", level=logging.ERROR)

    def say_ready(url: str, db: Path) -> None:
        if as_json:
            print_json({"dashboard": url, "db": str(db)})
        else:
            click.echo(f"Dashboard: {url}")
            click.echo("Everything on it is simulated. The first fault comes in a few seconds. Ctrl-C stops the demo.")

    if not as_json:
        click.echo("Setting up a simulated range...")
    show(Options(**options), stop, say_ready)
