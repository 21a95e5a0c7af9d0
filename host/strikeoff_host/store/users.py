"""The people who may sign in. Passwords arrive already hashed."""

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store.shapes import typed_name


def add_user(db: Database, time_s: float, by: str, user: str, role: str, password_hash: str) -> None:
    name = typed_name(user, "the user a name", longest=40).casefold()
    if db.execute("SELECT 1 FROM users WHERE name = ?", (name,)).fetchone():
        raise InputError(f"There is already a user called {name}")
    db.table("users").insert({"name": name, "role": role, "password_hash": password_hash})


def change_user(
    db: Database, time_s: float, by: str, user: str, role: str | None = None, password_hash: str | None = None
) -> None:
    db.execute(
        "UPDATE users SET role = coalesce(?, role), password_hash = coalesce(?, password_hash) WHERE name = ?",
        (role, password_hash, _known(db, user)),
    )


def remove_user(db: Database, time_s: float, by: str, user: str) -> None:
    db.table("users").delete(_known(db, user))


def _known(db: Database, user: str) -> str:
    name = typed_name(user, "the user's name").casefold()
    if not db.execute("SELECT 1 FROM users WHERE name = ?", (name,)).fetchone():
        raise InputError(f"There is no user called {name}")
    return name
