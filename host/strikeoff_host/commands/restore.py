"""`strikeoff restore`"""

from pathlib import Path

import click

from strikeoff_host.commands._output import json_option, print_json


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--db", type=click.Path(path_type=Path), required=True, help="The host's database.")
@json_option
def command(file: Path, db: Path, as_json: bool) -> None:
    """Put the backup FILE in the database's place. Stop the host first. The old database is kept beside it.

    \b
    Example:
      strikeoff restore friday.db --db mill.db
    """
    from strikeoff_host.backups import restore

    aside = restore(file, db)
    if as_json:
        print_json({"db": str(db), "kept": str(aside) if aside else None})
    else:
        click.echo(f"Restored {db} from {file}." + (f" The database it replaced is now {aside}." if aside else ""))
