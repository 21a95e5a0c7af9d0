"""How far a changeover has come, kept in a file so that it outlasts the host."""

import json
import logging
import secrets
import shutil
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, NamedTuple, Self

from strikeoff_edge.link.platform import SystemClock
from strikeoff_edge.settings import Settings
from strikeoff_edge.whole import written_whole
from strikeoff_host.jobs.shades import Shade
from strikeoff_host.queries.filters import Row
from strikeoff_host.state import StateFolder, file_name

BUSY = ("capturing", "teaching", "sending")
_VERSION = 1

log = logging.getLogger("strikeoff.jobs")


class Request(NamedTuple):
    """What a person asked for. In mode "setup" the cloth need not be good, and nothing is approved."""

    range: str
    units: tuple[str, ...]
    design: Row
    colourway: str
    mode: Literal["setup", "run"]
    by: str
    stations: tuple[int, ...] | None = None  # None: as this design last ran
    afresh: bool = False  # Ask before running, even if the approved standard would do.
    at_once: bool = False  # If these units have an approved standard, run against it with no teaching.


@dataclass(eq=False)
class Progress:
    """`stage` goes capturing, teaching, perhaps review, sending, and ends as done or failed."""

    db: Path
    request: Request
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    stage: str = "capturing"
    error: str = ""
    taught: dict[str, Row] = field(default_factory=dict)
    approved: Row | None = None  # The colourway's standard before this changeover.
    shades: list[Shade] = field(default_factory=list)
    tolerance: float = Settings.delta_e
    to_send: str | None = None  # The folder of the units' jobs, within the state folder.
    changed_units: list[str] = field(default_factory=list)
    # When a person last set it going. Not by the wall clock, which on a Pi stands still through a power cut.
    boot: int = 0
    asked_ms: int = 0

    @property
    def folder(self) -> Path:
        return StateFolder(self.db).path / "teaching" / self.key

    def unit_folder(self, unit: str) -> Path:
        return self.folder / file_name(unit)

    def note_asked(self) -> None:
        clock = SystemClock()
        self.boot, self.asked_ms = clock.boot, clock.uptime_ms()

    def asked_within(self, age_s: float) -> bool:
        clock = SystemClock()
        return self.boot == clock.boot and clock.uptime_ms() - self.asked_ms < 1000 * age_s

    def save(self) -> None:
        """A failure costs only the means to resume, so the range is not kept waiting for it."""
        saved = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "db"}
        try:
            with written_whole(StateFolder(self.db).subfolder("teaching") / f"{self.key}.json") as draft:
                draft.write_text(json.dumps(saved | {"version": _VERSION, "request": self.request._asdict()}))
        except OSError as error:
            log.warning("The changeover of %s will not outlast a restart: %s", self.request.range, error)
            self.folder.with_suffix(".json").unlink(missing_ok=True)

    def discard(self) -> None:
        self.folder.with_suffix(".json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    @classmethod
    def unfinished(cls, db: Path) -> list[Self]:
        """Those that were saved. Whatever else lies in their folder is deleted."""
        teaching, found = StateFolder(db).subfolder("teaching"), []
        for path in teaching.glob("*.json"):
            try:
                found.append(cls._read(db, path))
            except (ValueError, KeyError, TypeError) as error:
                log.warning("%s cannot be read, so start that changeover again: %s", path, error)
        keys = {each.key for each in found}
        for path in [path for path in teaching.iterdir() if path.stem not in keys]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return found

    @classmethod
    def _read(cls, db: Path, path: Path) -> Self:
        saved = dict(json.loads(path.read_bytes()))
        if saved.pop("version") != _VERSION:
            raise ValueError("another version of Strikeoff wrote it")
        saved.update(request=Request(**saved["request"]), shades=[Shade(*shade) for shade in saved["shades"]])
        return cls(db, **saved)
