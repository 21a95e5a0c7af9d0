"""`strikeoff host`"""

from pathlib import Path

import click

from strikeoff_host.commands._output import json_option, print_json


@click.command()
@click.option("--config", type=click.Path(path_type=Path), help="A config file; options override it.")
@click.option("--db", type=click.Path(path_type=Path), help="The database, made if absent.  [default: strikeoff.db]")
@click.option(
    "--link",
    "links",
    metavar="URL",
    multiple=True,
    help="A serial device or tcp://HOST:PORT to take units on. May be repeated.  [default: tcp://127.0.0.1:7400]",
)
@click.option("--port", type=click.IntRange(0, 65535), help="The dashboard's port; 0 for any.  [default: 8080]")
@click.option("--bind", metavar="ADDRESS", help="The dashboard's address.  [default: 127.0.0.1]")
@json_option
def command(
    config: Path | None, db: Path | None, links: tuple[str, ...], port: int | None, bind: str | None, as_json: bool
) -> None:
    """Store what the units report, and serve the dashboard.

    On any address but loopback, units need a key (`strikeoff key`) and people a login (`strikeoff user`).

    \b
    Example:
      strikeoff host --db mill.db --link /dev/ttyUSB0 --link tcp://0.0.0.0:7400 --port 8080
    """
    from strikeoff_edge.service import stop_event

    stop = stop_event()

    import dataclasses
    import logging

    from strikeoff_host.daemon.config import HostConfig, read_config
    from strikeoff_host.daemon.running import Host

    logging.basicConfig(format="%(message)s", level=logging.INFO)
    settings = read_config(config, db) if config else HostConfig()
    settings = dataclasses.replace(
        settings,
        db=db or settings.db,
        links=links or settings.links,
        port=settings.port if port is None else port,
        bind=bind or settings.bind,
    )

    def say_ready() -> None:
        if as_json:
            print_json({"db": str(settings.db), "links": host.link_urls, "dashboard": host.dashboard_url})
        else:
            click.echo(f"Storing in {settings.db}, from {', '.join(host.link_urls) or 'no link'}")
            click.echo(f"Dashboard: {host.dashboard_url}")

    with Host(settings) as host:
        host.run(stop, say_ready)
