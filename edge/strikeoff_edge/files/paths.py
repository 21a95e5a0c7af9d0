"""Folders and file names as they arrive from Windows and macOS."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from strikeoff_edge.errors import InputError


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _natural_key(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", _fold(name.rpartition(".")[0]))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def list_files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """The files with these suffixes in natural order, without the `._` files of macOS or a job's picture."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if not entry.is_dir()]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    wanted = (name for name in names if name.lower().endswith(tuple(suffixes)) and not name.startswith("."))
    return [folder / name for name in sorted(wanted, key=_natural_key) if not name.endswith(".job.png")]


def find_file(folder: Path, typed: str) -> Path:
    """The file that was meant on a system that ignores letter case and the encoding of accents.

    A path from a Windows drive is looked for under `folder`, by as much of its end as is there.
    """
    parts = Path(typed.replace("\\", "/")).parts
    from_windows = re.match(r"[A-Za-z]:[\\/]|\\\\", typed)
    for start in range(1, len(parts)) if from_windows else [0]:
        path = folder
        for part in parts[start:]:
            path = _entry(path, part)
        if os.path.exists(path):
            return path
    return folder.joinpath(*parts)


def _entry(folder: Path, name: str) -> Path:
    if os.path.exists(folder / name) or not os.path.isdir(folder):
        return folder / name
    matches = [path for path in folder.iterdir() if _fold(path.name) == _fold(name)]
    if len(matches) > 1:
        raise InputError(f"{folder / name}: could be {' or '.join(sorted(path.name for path in matches))}")
    return matches[0] if matches else folder / name
