"""The questions that users can ask by name. The command line, the JSON API and CSV export all read this list."""

from collections.abc import Callable, Iterable, Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from strikeoff_edge.errors import InputError
from strikeoff_host.queries import bands, costs, defects, plant, production, rolls, trends
from strikeoff_host.queries.filters import FILTERS, Row, read_scope, whole_number

_TIME = ("since", "until")
_CLOTH = (*_TIME, "range", "unit", "job")


class Report(NamedTuple):
    about: str
    query: Callable[..., Iterable[Row]]
    columns: str  # the keys that a table for people shows, where the rows have them
    filters: tuple[str, ...] = tuple(FILTERS)
    choices: Mapping[str, tuple[str, ...]] = {}
    limited: bool = True
    texts: tuple[str, ...] = ()

    def parameters(self) -> tuple[str, ...]:
        return (*self.filters, *self.choices, *self.texts, *(["limit"] if self.limited else []))

    def run(self, connection: Connection, typed: Mapping[str, str | None]) -> Iterable[Row]:
        """The rows for filters and options as a person typed them. Bad ones are refused before any row is read."""
        given = {name: text for name, text in typed.items() if text}
        for name in given.keys() - set(self.parameters()):
            raise InputError(f"This report has no {name!r:.40}. It takes {', '.join(self.parameters())}")
        options: dict[str, Any] = {name: given[name].strip().lower() for name in self.choices if name in given}
        for name, choice in options.items():
            if choice not in self.choices[name]:
                raise InputError(f"`{name}` is one of {', '.join(self.choices[name])}, not {choice!r:.40}")
        options |= {name: given[name] for name in self.texts if name in given}
        if "limit" in given:
            options["limit"] = None if given["limit"] == "all" else whole_number(given["limit"], "limit", 10**9)
        return self.query(read_scope(connection, given), **options)


REPORTS = {
    "defects": Report(
        "Logged defects, each in its latest state, oldest first.",
        defects.defects,
        "id time unit job kind screen station metres state verdict remedy",
    ),
    "cost": Report(
        "Which station, screen, kind, roller or job spoiled the most metres.",
        costs.cost,
        "shift week day job range station screen screen_name kind roller defects metres share",
        choices={"of": tuple(costs.CULPRITS), "by": costs.BREAKDOWNS},
    ),
    "recurring": Report(
        "The same defect on the same station or screen, day after day.",
        costs.recurring,
        "range station job screen screen_name kind days defects metres last_day",
        choices={"of": ("station", "screen")},
    ),
    "worsening": Report(
        "Defects whose rate rose from the first half of the period to the second.",
        trends.worsening,
        "range station kind before after before_per_km after_per_km clear",
    ),
    "work": Report(
        "Logged work, with the defects before and after it.",
        trends.work,
        "time range station note before_defects after_defects before_metres_per_km after_metres_per_km outcome",
        (*_TIME, "range", "station", "kind"),
    ),
    "production": Report(
        "Metres printed, inspected and spoiled on each range.",
        production.production,
        "range printed_m inspected_m defects metres metres_per_km",
        limited=False,
    ),
    "uninspected": Report(
        "Cloth that was not inspected, and why.",
        production.uninspected,
        "unit reason stretches metres",
        _CLOTH,
        {},
        False,
    ),
    "rolls": Report(
        "Rolls with their four-point grades, and the share of each that was inspected.",
        rolls.rolls,
        "id time range number order customer lot length_m points per_100_yd2 grade inspected_share held",
        (*_TIME, "range", "job"),
        texts=("find",),
    ),
    "bands": Report(
        "Bands found on ranges and on scanned pages.",
        bands.findings,
        "id time machine source label interval_mm strength metres roller",
        _CLOTH,
    ),
    "rollers": Report(
        "The strength of each roller's bands, week by week.",
        bands.roller_strength,
        "machine roller week findings strength",
        _CLOTH,
        limited=False,
    ),
    "incidents": Report(
        "Records that were lost, shed or refused on their way to the database.",
        plant.incidents,
        "time unit kind message",
        (*_TIME, "range", "unit"),
    ),
    "changes": Report("Who changed what.", plant.changes, "time person action detail", _TIME),
}
