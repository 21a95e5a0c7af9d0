"""What an inspector tells people: the state of each screen now, and the list of what a run held."""

from typing import Any

from strikeoff_edge.inspection.screens import ScreenWatch
from strikeoff_edge.settings import Settings
from strikeoff_firmware.diagnosis.diagnose import Diagnosis

Event = dict[str, Any]

SET_UP_WITHIN_SHARE = 1 / 3
_LISTS = {"defect": "defects", "uninspected": "uninspected", "notice": "notices", "bands": "bands"}


class Report:
    def __init__(self, most_listed: int) -> None:
        self._most_listed = most_listed
        self._lists: dict[str, dict[Any, Event]] = {name: {} for name in _LISTS.values()}
        self._count = self._left_out = 0

    def note(self, events: list[Event]) -> list[Event]:
        """Keeps the latest state of each thing that these events speak of, and hands them back."""
        for event in events:
            self._count += 1
            kept = self._lists[_LISTS[event["type"]]]
            if event.get("state") == "withdrawn":
                kept.pop(event["id"], None)
            elif event["type"] != "notice" or event["state"] == "raised":
                facts = {key: value for key, value in event.items() if key not in ("type", "picture", "profile")}
                kept[event.get("id", self._count)] = facts
            if len(kept) > self._most_listed:
                del kept[next(iter(kept))]
                self._left_out += 1
        return events

    def lists(self) -> Event:
        lists: Event = {name: list(kept.values()) for name, kept in self._lists.items()}
        lists["defects"].sort(key=lambda defect: defect["start_mm"])
        return lists | ({"left_out": self._left_out} if self._left_out else {})


def screen_status(watch: ScreenWatch, diagnosis: Diagnosis, settings: Settings) -> list[Event]:
    job, adviser, blamed = watch.reference.job, diagnosis.journal.adviser, diagnosis.marks.blamed()
    screens = []
    for judge, screen, stencil in zip(diagnosis.judges, watch.screens, watch.reference.stencils, strict=True):
        index, ink = screen.index, screen.ink
        across, along, diagonal = watch.offsets.known(index) or (None, None, None)
        located = across is not None and along is not None and not stencil.missing
        defects = [
            facts
            for facts in (judge.geometry.facts, judge.paste.facts, *blamed)
            if facts and facts["screen"] == index + 1
        ]
        state = "fault" if defects else judge.state if located or ink.known else "unseen"
        advice = adviser.remedy(defects[0]) if defects else None
        if across is not None and along is not None and located and not defects:
            size = max((across**2 + along**2) ** 0.5, abs(diagonal or 0) / 2) / settings.misfit_mm
            if settings.mode == "setup":
                state = "ok" if size < SET_UP_WITHIN_SHARE else "drifting" if size < 1 else "fault"
            if state != "ok" and (moves := adviser.moves(across, along, diagonal or 0)):
                advice = f"{adviser.who(index + 1)}: {moves}"
        delta_e, shade = ink.difference() if ink.known and not stencil.missing else (None, None)
        screens.append(
            {
                "screen": index + 1,
                "station": adviser.station(index + 1),
                "name": job.screen_names[index],
                "swatch": job.swatches[index],
                "state": "unseen" if stencil.missing and not defects else state,
                "offset_mm": [across, along] if located else None,
                "diagonal_mm": diagonal if located else None,
                "delta_e": delta_e and round(delta_e, 1),
                "shade": shade if delta_e and delta_e >= 1 else None,
                "advice": advice,
            }
        )
    return screens
