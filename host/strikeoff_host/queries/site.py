"""The site's clock: its zone, shifts and weeks, and times as people type them."""

import json
import re
import sqlite3
import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from typing import NamedTuple
from zoneinfo import ZoneInfo

from strikeoff_edge.errors import InputError

DAY_S = 86400
_SPANS_S = {"m": 60, "h": 3600, "d": DAY_S, "w": 7 * DAY_S}


class Period(NamedTuple):
    name: str
    start_s: float
    end_s: float


class Site(NamedTuple):
    name: str
    zone: ZoneInfo
    shifts: list[tuple[str, time_of_day]]

    def local(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(time_s, self.zone)

    def iso(self, time_s: float | None) -> str | None:
        return None if time_s is None else self.local(time_s).isoformat(timespec="seconds")

    def instant_s(self, day: date, at: time_of_day = time_of_day.min) -> float:
        return datetime.combine(day, at, self.zone).timestamp()

    def parse(self, text: str, whole_day: bool = False) -> float:
        """A span back from now (7d), or a date and time in the site's zone unless it has an offset of its own.

        With `whole_day`, a bare date means the end of that day.
        """
        text = text.strip()
        words = {"today": 0, "yesterday": 1}
        if text.lower() in words:
            text = (self.local(time.time()).date() - timedelta(days=words[text.lower()])).isoformat()
        # 3M is refused, for it is as likely to mean months as minutes.
        if span := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhdwHDW])", text):
            return max(0.0, time.time() - float(span[1]) * _SPANS_S[span[2].lower()])
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = None
        if moment is None or not 1970 < moment.year < 3000:
            raise InputError(f"{text!r:.40} is not a time. Give 30m, 8h, 7d, 2w, today, 2027-03-01 or 2027-03-01T06:00")
        if whole_day and len(text) <= len("2027-03-01"):
            moment += timedelta(days=1)
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()

    def shifts_between(self, since_s: float, until_s: float) -> Iterator[Period]:
        """Every shift that overlaps the span, whole and in order."""
        day = self.local(since_s).date() - timedelta(days=1)
        name, start_s = "", until_s
        while True:
            for next_name, at in self.shifts:
                end_s = self.instant_s(day, at)
                if name and end_s > max(since_s, start_s):
                    yield Period(name, start_s, end_s)
                if end_s > until_s:
                    return
                name, start_s = next_name, end_s
            day += timedelta(days=1)

    def shift_at(self, time_s: float) -> Period:
        return next(self.shifts_between(time_s, time_s))

    def days_between(self, since_s: float, until_s: float, step: int = 1) -> Iterator[Period]:
        """Every day that overlaps the span, or with a step of 7 every week from Monday, named by its first date."""
        day = self.local(since_s).date()
        day -= timedelta(days=day.weekday() % step)
        while (start_s := self.instant_s(day)) <= until_s:
            yield Period(day.isoformat(), start_s, self.instant_s(day + timedelta(days=step)))
            day += timedelta(days=step)


def read_site(connection: sqlite3.Connection) -> Site:
    name, zone, shifts = connection.execute("SELECT name, zone, shifts FROM site").fetchone()
    return Site(name, ZoneInfo(zone), [(title, time_of_day.fromisoformat(at)) for title, at in json.loads(shifts)])
