"""`strikeoff backup`"""

from pathlib import Path

import click

from strikeoff_host.commands._output import json_option, print_json


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--db", type=click.Path(path_type=Path), required=True, help="The host's database.")
@click.option("--replace", is_flag=True, help="Replace FILE, once the new copy is whole and checked.")
@json_option
def command(file: Path, db: Path, replace: bool, as_json: bool) -> None:
    """Copy the database to FILE and check the copy. The host may keep running.

    \b
    Example:
      strikeoff backup friday.db --db mill.db
    """
    from strikeoff_host.backups import back_up

    back_up(db, file, replace)
    if as_json:
        print_json({"file": str(file), "bytes": file.stat().st_size})
    else:
        click.echo(f"Wrote and checked {file} ({file.stat().st_size / 1e6:.1f} MB).")
