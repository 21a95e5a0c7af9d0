"""`strikeoff user`: who may sign in to the dashboard."""

import sys
from pathlib import Path
from typing import Any

import click

_db_option = click.option("--db", required=True, type=click.Path(path_type=Path), help="The host's database.")
_ROLES = click.Choice(["viewer", "operator", "engineer"], case_sensitive=False)


@click.group("user")
def command() -> None:
    """Manage who may sign in to the dashboard.

    A password is asked for on the terminal, or read from the first line of standard input.

    \b
    Example:
      strikeoff user add asha --role operator --db mill.db
    """


@command.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="viewer", show_default=True, help="What the user may do.")
@_db_option
def add(name: str, role: str, db: Path) -> None:
    """Add a user.

    Viewers look. Operators also acknowledge, give verdicts, log work, upload pages and edit rollers. Engineers also
    set priors, ranges and the site.
    """
    _submit(db, "add_user", user=name, role=role, password_hash=_new_password_hash())
    click.echo(f"Added {name} as {role}.")


@command.command()
@click.argument("name")
@_db_option
def password(name: str, db: Path) -> None:
    """Change a password, and sign that user out everywhere."""
    _submit(db, "change_user", user=name, password_hash=_new_password_hash())
    click.echo(f"Changed the password of {name}.")


@command.command("role")
@click.argument("name")
@click.argument("role", type=_ROLES)
@_db_option
def change_role(name: str, role: str, db: Path) -> None:
    """Change a user's role."""
    _submit(db, "change_user", user=name, role=role)
    click.echo(f"{name} is now {role}.")


@command.command()
@click.argument("name")
@_db_option
def remove(name: str, db: Path) -> None:
    """Remove a user, who is signed out at once."""
    _submit(db, "remove_user", user=name)
    click.echo(f"Removed {name}.")


@command.command("list")
@_db_option
def list_users(db: Path) -> None:
    """List the users and their roles."""
    from strikeoff_host.queries import export, plant
    from strikeoff_host.queries.filters import open_scope

    with open_scope(db) as scope:
        users = plant.users(scope)
    click.echo("".join(export.as_table(users, ["name", "role"])) or "There are no users.\n", nl=False)


def _new_password_hash() -> str:
    from strikeoff_host.web.passwords import hash_password

    if sys.stdin.isatty():
        return hash_password(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return hash_password(sys.stdin.readline().rstrip("\r\n"))


def _submit(db: Path, write: str, **arguments: Any) -> None:
    from strikeoff_host import client

    if write != "add_user" and not db.is_file():
        raise click.ClickException(f"{db}: no such database")
    client.submit(db, write, **arguments)
