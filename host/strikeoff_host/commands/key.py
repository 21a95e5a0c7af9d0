"""`strikeoff key`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import json_option, print_json

if TYPE_CHECKING:
    from strikeoff_host.keys import Keys

db_option = click.option("--db", type=click.Path(path_type=Path), required=True, help="The host's database.")


@click.group()
def command() -> None:
    """Make and withdraw the keys that units need on a network link. A running host sees changes at once.

    \b
    Example:
      strikeoff key add range-1 --db mill.db --output range-1.key
    """


@command.command()
@click.argument("unit")
@db_option
@click.option("--output", type=click.Path(path_type=Path), help="The unit's copy.  [default: UNIT.key]")
@click.option("--replace", is_flag=True, help="Replace the unit's key; the old one stops working.")
@json_option
def add(unit: str, db: Path, output: Path | None, replace: bool, as_json: bool) -> None:
    """Make a key for UNIT, and write the file to copy to it.

    \b
    Example:
      strikeoff key add range-1 --db mill.db --output range-1.key
    """
    from strikeoff_edge.link.address import unit_name
    from strikeoff_host.keys import new_key_text, write_secret
    from strikeoff_host.state import file_name

    unit, keys = unit_name(unit), _keys(db)
    output = output or Path(f"{file_name(unit)}.key")
    if unit in keys.units() and not replace:
        raise InputError(f"{unit!r} has a key already; --replace makes a new one and shuts out the old")
    if output.exists() and not (replace and output.suffix == ".key"):
        raise InputError(f"{output}: exists already; name another file with --output")
    if not output.parent.is_dir():
        raise InputError(f"{output.parent}: no such folder")
    text = new_key_text(unit)
    write_secret(output, text)
    keys.save(unit, text)
    if as_json:
        print_json({"unit": unit, "file": str(output)})
    else:
        click.echo(f"Wrote {output}. Move it to {unit}, and give it to `strikeoff edge` as --key-file.")


@command.command("list")
@db_option
@json_option
def list_(db: Path, as_json: bool) -> None:
    """Name the units that have a key.

    \b
    Example:
      strikeoff key list --db mill.db
    """
    units = _keys(db).units()
    if as_json:
        for unit in units:
            print_json({"unit": unit})
    else:
        click.echo("\n".join(units) or "No unit has a key.")


@command.command()
@click.argument("unit")
@db_option
@json_option
def remove(unit: str, db: Path, as_json: bool) -> None:
    """Withdraw UNIT's key, and cut it off if it is connected.

    \b
    Example:
      strikeoff key remove range-1 --db mill.db
    """
    from strikeoff_edge.link.address import unit_name

    _keys(db).remove(unit_name(unit))
    if as_json:
        print_json({"unit": unit})
    else:
        click.echo(f"Removed the key of {unit}.")


def _keys(db: Path) -> "Keys":
    from strikeoff_host.keys import Keys
    from strikeoff_host.state import StateFolder

    state = StateFolder(db)
    state.subfolder()
    if not db.exists():
        click.echo(f"Note: {db} does not exist yet. Keys serve only a host with this very --db.", err=True)
    return Keys(state)
