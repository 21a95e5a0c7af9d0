"""Takes a design's separations into the host's library."""

import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.jobs.run_worker import run_worker
from strikeoff_host.state import StateFolder, file_name

_LONGEST_FILE_NAME_BYTES = 200


def design_folder(db: Path, name: str) -> Path:
    return StateFolder(db).path / "designs" / file_name(name)


def add_design(db: Path, files: Sequence[tuple[str, IO[bytes]]], options: dict[str, Any], by: str) -> int:
    """Checks the files and keeps them, or keeps nothing. `options` are those of `describe_folder`, with a name."""
    folder = StateFolder(db).subfolder("designs", secrets.token_hex(8))
    try:
        for name, stream in files:
            _save(stream, name, folder)
        plan = (
            run_worker("describe", {"folder": str(folder), "options": options}, [folder]) if files else _bare(options)
        )
        return int(client.submit(db, "add_design", by=by, name=options["name"], folder=folder.name, plan=plan))
    except BaseException:
        shutil.rmtree(folder)
        raise


def _bare(options: dict[str, Any]) -> dict[str, Any]:
    """A design with no CAD: teaching finds its colours in the frames."""
    if "circumference_mm" not in options:
        raise InputError("Choose the separations. To teach without them, type the screens' circumference")
    job = {key: options[key] for key in ("name", "circumference_mm")}
    return {"job": job, "screens": [], "repeat_mm": None, "skipped": []}


def _save(stream: IO[bytes], sent_name: str, folder: Path) -> None:
    # The name gives the screen its name and its place in the order, so it is kept, but for any folders.
    name = sent_name.replace("\\", "/").rpartition("/")[2]
    if name.startswith(".") or "." not in name:
        return
    if len(name.encode()) > _LONGEST_FILE_NAME_BYTES or not name.isprintable():
        raise InputError(f"Give {name!r:.60} a shorter, plainer name")
    try:
        with (folder / name).open("xb") as file:
            shutil.copyfileobj(stream, file)
    except FileExistsError:
        raise InputError(f"Two files are called {name}") from None
    except OSError as error:
        raise InputError(f"{name} could not be stored: {error.strerror}") from error
