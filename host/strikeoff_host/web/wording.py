"""Numbers, times and kinds in the words that pages use. Each function is also a filter in the templates."""

import time
from datetime import date, datetime

from flask import Flask

from strikeoff_firmware.diagnosis.remedies import KINDS
from strikeoff_host.queries import plant
from strikeoff_host.web.context import connection, scope

SCREEN_KINDS = tuple(kind for kind, (category, _) in KINDS.items() if category != "III")
CLOTH_KINDS = tuple(kind for kind in KINDS if kind not in SCREEN_KINDS)
CATEGORIES = {"I": "Right colour, wrong place", "II": "Wrong colour, right place", "III": "The cloth itself"}
_WORDS = {"stick_in": "Stick-in", "off_shade": "Off shade", "missing": "Missing colour", "setup": "Set-up"}
_NONE = "–"


def install(app: Flask) -> None:
    app.jinja_env.filters.update(
        {each.__name__: each for each in (words, figure, percent, when, day, clock, ago, field)}
    )
    app.jinja_env.globals.update(
        SCREEN_KINDS=SCREEN_KINDS,
        CLOTH_KINDS=CLOTH_KINDS,
        CATEGORIES=CATEGORIES,
        site=lambda: scope().site,
        holds_simulated=lambda: plant.holds_simulated_runs(connection()),
    )


def words(code: str | None) -> str:
    """A kind, state or reason as people write it."""
    return _WORDS.get(code, code.replace("_", " ").capitalize()) if code else _NONE


def figure(number: float | None, places: int = 0) -> str:
    return _NONE if number is None else f"{number:z,.{places}f}".replace("-", "−")


def percent(part: float | None, whole: float | None = 1, places: int = 0) -> str:
    """Only the whole is called 100 %."""
    if part is None or not whole:
        return _NONE
    share = 100 * part / whole
    return f"{min(share, 100 - 10**-places) if share < 100 - 1e-6 else 100:.{places}f}\N{NARROW NO-BREAK SPACE}%"


def _local(moment: float | str) -> datetime:
    """From seconds, or from the ISO text that queries give."""
    return datetime.fromisoformat(moment) if isinstance(moment, str) else scope().site.local(moment)


def day(moment: float | str | None) -> str:
    if moment is None:
        return _NONE
    local = _local(moment)
    return f"{local.day} {local:%b}" + (f" {local.year}" if abs((local.date() - _today()).days) > 180 else "")


def clock(moment: float | str) -> str:
    return f"{_local(moment):%H:%M}"


def when(moment: float | str | None) -> str:
    if moment is None:
        return _NONE
    return clock(moment) if _local(moment).date() == _today() else f"{day(moment)}, {clock(moment)}"


def _today() -> date:
    return _local(time.time()).date()


def field(time_s: float | None) -> str:
    """As a date-and-time field takes it."""
    return "" if time_s is None else f"{_local(time_s):%Y-%m-%dT%H:%M}"


def ago(age_s: float) -> str:
    for unit, length_s in (("days", 86400), ("h", 3600), ("min", 60)):
        if age_s >= 2 * length_s:
            return f"{age_s // length_s:.0f} {unit}"
    return f"{max(age_s, 0):.0f} s"
