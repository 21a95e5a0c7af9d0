"""A defect is an episode: raised once, updated as more is known, and ended once."""

from strikeoff_firmware.diagnosis.remedies import KINDS, Adviser
from strikeoff_firmware.diagnosis.rounding import nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

# An open defect is sent again after this much cloth, so that the host knows how far it reaches.
REFRESH_UM = 10_000_000
_UNKNOWN = ("screen", "x_mm", "offset_mm", "diagonal_mm", "delta_e", "shade", "size_mm", "place")


def mm(length_um: int, digits: int = 1) -> float:
    return nearest(length_um / 1000, digits)


class Episode:
    def __init__(self, number: int, start_um: int) -> None:
        self.start_um = self.end_um = self.sent_um = start_um
        self.facts: "Record" = dict.fromkeys(_UNKNOWN)
        self.facts.update({"type": "defect", "id": number, "count": 1, "hypotheses": None, "reasons": []})
        self.sent: "Record | None" = None
        self.picture: "Any" = None


class Journal:
    """Turns changes of episodes into events, and collects them until they are taken."""

    def __init__(self, adviser: Adviser) -> None:
        self.adviser = adviser
        self._events: "list[Record]" = []
        self._count = 0
        self._notices: "set[tuple[str, int | None]]" = set()

    def begin(self, start_um: int) -> Episode:
        self._count += 1
        return Episode(self._count, start_um)

    def report(self, episode: Episode) -> None:
        """Raises the episode, or updates it if it has changed enough to matter."""
        if episode.sent is None:
            self._send(episode, "raised")
        elif episode.end_um - episode.sent_um > REFRESH_UM or _differs(episode.facts, episode.sent):
            self._send(episode, "updated")

    def end(self, episode: Episode, state: str) -> None:
        """The state is "cleared" when it was put right, "closed" with the run, or "withdrawn" into another defect."""
        self._send(episode, state)

    def notice(self, code: str, screen: "int | None", at_um: int, message: "str | None") -> None:
        """Raises a notice once; no message clears it."""
        if bool(message) != ((code, screen) in self._notices):
            (self._notices.add if message else self._notices.discard)((code, screen))
            event = {"type": "notice", "code": code, "state": "raised" if message else "cleared", "screen": screen}
            self._events.append(dict(event, at_mm=mm(at_um), message=message or ""))

    def has_notice(self, code: str, screen: "int | None") -> bool:
        return (code, screen) in self._notices

    def clear_notices(self, at_um: int) -> None:
        for code, screen in sorted(self._notices, key=str):
            self.notice(code, screen, at_um, None)

    def take(self) -> "list[Record]":
        events, self._events = self._events, []
        return events

    def _send(self, episode: Episode, state: str) -> None:
        event: "Record" = dict(episode.facts, state=state, start_mm=mm(episode.start_um), end_mm=mm(episode.end_um))
        screen = event["screen"]
        event["category"] = KINDS[event["kind"]][0]
        event["confidence"] = nearest(event["confidence"], 3)
        event["station"] = screen and self.adviser.station(screen)
        event["screen_name"] = screen and self.adviser.names[screen - 1]
        event["remedy"] = self.adviser.remedy(event)
        episode.sent, episode.sent_um = dict(episode.facts), episode.end_um
        if episode.picture is not None:
            event["picture"], episode.picture = episode.picture, None
        self._events.append(event)


def _differs(now: "Record", sent: "Record") -> bool:
    if (
        now["kind"] != sent["kind"]
        or now["screen"] != sent["screen"]
        or abs(now["confidence"] - sent["confidence"]) > 0.08
    ):
        return True
    if now["offset_mm"] and sent["offset_mm"]:
        return any(abs(a - b) > 0.05 + 0.03 * abs(b) for a, b in zip(now["offset_mm"], sent["offset_mm"]))
    return bool(now["delta_e"] and sent["delta_e"] and abs(now["delta_e"] - sent["delta_e"]) > 1)
