"""Checks a mounted unit, and says what to change."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.probe import probe
from strikeoff_edge.unit.config import UnitConfig

LEAST_FREE_MB = 1000
# The bits of `vcgencmd get_throttled`, for now and since boot.
_UNDER_VOLTAGE, _TOO_HOT = 0x10001, 0xE000E


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "change", "unknown"]
    message: str


def check_unit(config: UnitConfig) -> Iterator[Check]:
    """Everything but the camera."""
    yield check_link(config)
    yield check_disk(config.spool)
    yield check_power()


def check_link(config: UnitConfig) -> Check:
    if not config.link or not config.unit:
        return Check("link", "change", "Give the unit's name and its link, in the config file or as options")
    try:
        problem = probe(config.link, config.unit, config.key_file)
    except InputError as error:
        problem = str(error)
    return Check("link", "change", problem) if problem else Check("link", "ok", f"The host answers on {config.link}")


def check_disk(spool: Path | None) -> Check:
    if spool is None:
        return Check("disk", "change", "Give the spool folder, in the config file or as --spool")
    folder = next(folder for folder in (spool.absolute(), *spool.absolute().parents) if folder.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        return Check("disk", "change", f"{folder} is not a folder that this user can write to")
    free_mb = shutil.disk_usage(folder).free // 10**6
    if free_mb < LEAST_FREE_MB:
        return Check("disk", "change", f"{free_mb} MB free at {folder}; the outbox and jobs need {LEAST_FREE_MB} MB")
    return Check("disk", "ok", f"{free_mb / 1000:.1f} GB free at {folder}")


def check_power() -> Check:
    try:
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5, check=True)
        flags = int(answer.stdout.partition("=")[2], 16)
    except (OSError, subprocess.SubprocessError, ValueError):
        return Check(
            "power", "unknown", "vcgencmd does not answer, so this is not a Raspberry Pi or not its video group"
        )
    if flags & _UNDER_VOLTAGE:
        return Check("power", "change", "The supply has dipped since boot: use the Pi's own supply and a short cable")
    if flags & _TOO_HOT:
        return Check("power", "change", "The processor has slowed for heat since boot: fit a cooler, or vent the box")
    return Check("power", "ok", "No under-voltage and no throttling since boot")
