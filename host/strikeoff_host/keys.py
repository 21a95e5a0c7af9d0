"""The units' keys. They are files outside the database, so that a copy lent for analysis holds none."""

import os
import secrets
from pathlib import Path
from urllib.parse import unquote

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import read_key
from strikeoff_edge.whole import written_whole
from strikeoff_firmware.link.auth import KEY_BYTES
from strikeoff_host.state import StateFolder, file_name


def new_key_text(unit: str) -> str:
    return f"# Strikeoff key of the unit {unit}. Keep it secret.\n{secrets.token_hex(KEY_BYTES)}\n"


def write_secret(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.unlink(missing_ok=True)
        with open(draft, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)


class Keys:
    """Read from the disk each time, so that a running host sees every change."""

    def __init__(self, state: StateFolder) -> None:
        self._state = state

    def units(self) -> list[str]:
        return sorted(unquote(path.stem) for path in self._state.subfolder("keys").glob("*.key"))

    def find(self, unit: str) -> bytes | None:
        try:
            return read_key(self._path(unit))
        except InputError:
            return None

    def save(self, unit: str, text: str) -> None:
        self._state.subfolder("keys")
        write_secret(self._path(unit), text)
        self._state.hand_over(self._path(unit))

    def remove(self, unit: str) -> None:
        if unit not in self.units():
            raise InputError(f"{unit!r} has no key; `strikeoff key list` shows those that have")
        self._path(unit).unlink()

    def _path(self, unit: str) -> Path:
        return self._state.path / "keys" / f"{file_name(unit)}.key"
