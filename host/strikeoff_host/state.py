"""The private folder beside a database: the writer's lock and socket, the units' keys, and files in transit."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.platform import locked_folder

_MAX_SOCKET_PATH_BYTES = 100


class StateFolder:
    def __init__(self, db: Path | str) -> None:
        # Resolved, so that every spelling of one database's path meets the same lock.
        self.db = real_path(db)
        self.path = self.db.with_name(self.db.name + "-host")

    def subfolder(self, *names: str) -> Path:
        """Made if need be."""
        if not self.db.parent.is_dir():
            raise InputError(f"{self.db.parent}: no such folder for the database")
        if self.db.is_dir():
            raise InputError(f"{self.db}: is a folder; name the database's file")
        folder = self.path
        for name in ("", *names):
            folder = folder / file_name(name)
            with contextlib.suppress(FileExistsError):
                folder.mkdir(mode=0o700)
                self.hand_over(folder)
        return folder

    def frames(self, unit: str, batch: str) -> Path:
        return self.path / "frames" / file_name(unit) / file_name(batch)

    def hand_over(self, path: Path) -> None:
        """What root makes, as under sudo, must still belong to the service."""
        if os.geteuid() == 0:
            owner = (self.db if self.db.exists() and path != self.db else self.db.parent).stat()
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)

    def lock(self) -> contextlib.AbstractContextManager[None]:
        """The right to write the database. Entering raises BlockingIOError if another has it."""
        return locked_folder(self.subfolder())

    @contextlib.contextmanager
    def socket_address(self) -> Iterator[str]:
        """A name for the writer's socket that is short enough for the kernel, however deep the folder lies."""
        address = str(self.path / "socket")
        if len(os.fsencode(address)) <= _MAX_SOCKET_PATH_BYTES:
            yield address
            return
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{descriptor}/socket"
        finally:
            os.close(descriptor)


def real_path(path: Path | str) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links to whoever opens the file."""
    return Path(os.path.realpath(path))


def file_name(name: str) -> str:
    """Any text as one file name that leads nowhere else. `urllib.parse.unquote` undoes it."""
    return re.sub(r"^\.|[/%\x00-\x1f]", lambda found: f"%{ord(found[0]):02X}", name)
