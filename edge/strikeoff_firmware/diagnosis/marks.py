"""Sorts each frame's marks: a screen fault's symptom, dirt on the lens, a seam, part of a line, or a spot."""

from strikeoff_firmware.diagnosis.episodes import Episode, Journal, mm
from strikeoff_firmware.diagnosis.lens import Lens
from strikeoff_firmware.diagnosis.lines import Lines
from strikeoff_firmware.diagnosis.spots import Spots
from strikeoff_firmware.diagnosis.symptoms import Unrest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Mark = dict[str, Any]

SAME_SEAM_UM = 40_000
SMALL_UM = 3000
MOST_ALONE = 2
# A mark that a restless screen might explain waits this long for that screen to be found at fault.
PARKED_UM, MOST_PARKED = 300_000, 48
# Pieces of one blot, cut apart by the print's edges, lie this close.
SAME_BLOT_UM = 1500


class Marks:
    """Marks wait for one frame, which shows whether a screen was just then going wrong."""

    def __init__(self, journal: Journal, circumference_um: int, repeat_um: int, slack_um: "tuple[int, int]") -> None:
        self._journal, self._turn = journal, circumference_um
        self._spots = Spots(journal, circumference_um, repeat_um, slack_um)
        self._lines = Lines(journal, self._spots, circumference_um)
        self._lens = Lens(circumference_um)
        self._waiting: "list[Mark]" = []
        self._waiting_span = (0, 0, True)
        self._waiting_unrest = Unrest([], [], [], [], [])
        self._parked: "list[Mark]" = []
        self._judged: "list[Mark]" = []
        self._judged_to_um = 0
        self._seam_um: "int | None" = None

    def feed(
        self, marks: "list[Mark]", span: "tuple[int, int, bool]", unrest: Unrest, limits: "dict[str, Any]"
    ) -> None:
        """`span` is the frame's start and end, and whether its count of repeats is sure."""
        self._lens.see(
            [mark for mark in marks if mark["strong"] and not (unrest.explains(mark) or unrest.suspects(mark))]
        )
        message = "Clean the camera: a dark mark stays at one place in the picture" if self._lens.dirty else None
        self._journal.notice("dirty_lens", None, span[1], message)
        if message:
            self._spots.withdraw(lambda spot: not spot.recurring and self._lens.explains(spot.first))
        fresh = []
        for mark in marks:
            twins = [other for other in self._waiting if _overlap(mark, other)]
            if not any((other["strong"], other["size_um"]) >= (mark["strong"], mark["size_um"]) for other in twins):
                self._waiting = [other for other in self._waiting if not any(other is twin for twin in twins)]
                fresh.append(dict(mark))
        self._release(unrest.joined(self._waiting_unrest), span[0], limits)
        self._waiting, self._waiting_span, self._waiting_unrest = fresh, span, unrest

    def excuse(self, from_um: int, symptom: "Callable[[Mark], bool]") -> None:
        """Takes back the marks from here on, seen once so far, that are only a `symptom` of something larger."""
        for mark in self._parked + self._waiting:
            mark["excused"] = mark.get("excused") or (mark["at_um"] >= from_um and symptom(mark))
        self._spots.doubt(lambda spot: spot.hits == 1 and spot.first["at_um"] >= from_um and symptom(spot.first))
        self._lines.withdraw(lambda line: line.start_um >= from_um and symptom(line.best))

    def forget_waiting(self) -> None:
        self._waiting, self._parked = [], []

    def close(self, at_um: int, limits: "dict[str, Any]") -> None:
        self._release(self._waiting_unrest, at_um, limits)
        self._unpark(self._parked, Unrest([], [], [], [], []), limits)
        self._lines.close(at_um, limits["priors"])
        self._spots.close(at_um)

    def awaits(self, mark: "Mark") -> bool:
        """Whether a spot or a line is known at this mark's place. If not, a faint mark needs no more than its place."""
        return self._spots.recurrence(mark) is not None or any(line.holds(mark) for line in self._lines.lines)

    def blamed(self) -> "list[dict[str, Any]]":
        """The open defects that name a screen."""
        episodes = [spot.episode for spot in self._spots.spots] + [line.episode for line in self._lines.lines]
        return [episode.facts for episode in episodes if episode and episode.facts["screen"]]

    def _release(self, unrest: Unrest, next_um: int, limits: "dict[str, Any]") -> None:
        from_um, to_um, sure = self._waiting_span
        if not sure:
            self._spots.passed(from_um, from_um, False)
        alone = len([mark for mark in self._waiting if mark["strong"]]) <= MOST_ALONE
        for mark in self._waiting:
            if "lack" not in mark:  # faint, and seen for the first time
                if not unrest.changing or _is_small(mark):
                    self._place(mark, limits, self._judged)
            elif not (unrest.explains(mark) or self._lens.explains(mark)):
                mark["excused"] = mark.get("excused") or unrest.excuses(mark, alone)
                if (mark["excused"] or unrest.suspects(mark)) and not self._continues(mark):
                    self._parked = self._parked[-MOST_PARKED:] + [dict(mark, until_um=next_um + PARKED_UM)]
                else:
                    self._place(mark, limits, self._judged)
        if self._parked:
            self._unpark([mark for mark in self._parked if mark["until_um"] <= next_um], unrest, limits)
        self._judged, self._waiting = self._waiting, []
        to_um = min(to_um, next_um)  # a mark on cloth that the next frame shows too may be waiting with that frame's
        if self._spots.spots:
            self._spots.passed(to_um if unrest.changing else from_um - SAME_BLOT_UM, to_um, True, unrest.may_hide)
        if self._lines.lines:
            self._lines.passed(max(to_um - max(from_um, self._judged_to_um), 0), limits["priors"])
        self._judged_to_um = to_um

    def _continues(self, mark: "Mark") -> bool:
        """Whether it is a known spot or line again, whose absence would be counted while it waited."""
        spot = self._spots.recurrence(mark)
        known = spot is not None and (spot.episode is not None or spot.hits > 1)
        return known or any(line.holds(mark) for line in self._lines.lines)

    def _unpark(self, due: "list[Mark]", unrest: Unrest, limits: "dict[str, Any]") -> None:
        self._parked = [mark for mark in self._parked if not any(mark is other for other in due)]
        for mark in due:
            if not mark["excused"] and (mark["solid"] or not unrest.suspects(mark)):
                self._place(mark, limits, [])  # it may itself be among the last frame's marks
            elif mark["solid"] or _is_small(mark):
                self._spots.add(dict(mark, strong=False), limits)  # it counts if it recurs once the screen has settled

    def _place(self, mark: "Mark", limits: "dict[str, Any]", placed: "list[Mark]") -> None:
        if mark.get("cause") == "seam":
            self._seam(mark)
        elif "lack" in mark and self._lines.claim(mark, limits["priors"]):
            return
        elif not any(_overlap(mark, other) for other in placed):
            self._spots.add(mark, limits)

    def _seam(self, mark: "Mark") -> None:
        if self._seam_um is not None and abs(mark["at_um"] - self._seam_um) < SAME_SEAM_UM:
            return
        self._seam_um = mark["at_um"]
        episode: Episode = self._journal.begin(mark["at_um"])
        episode.end_um, episode.picture = mark["at_um"] + mark["length_um"] // 2, mark.get("picture")
        size = [mm(mark["width_um"]), mm(mark["length_um"])]
        episode.facts.update(
            {"kind": "seam", "confidence": 0.98, "size_mm": size, "reasons": ["A band crosses the whole view"]}
        )
        self._journal.report(episode)
        self._journal.end(episode, "cleared")


def _is_small(mark: "Mark") -> bool:
    return bool(max(mark["width_um"], mark["length_um"]) < SMALL_UM)


def _overlap(mark: "Mark", other: "Mark") -> bool:
    across = abs(mark["across_um"] - other["across_um"]) < (mark["width_um"] + other["width_um"]) // 2 + SAME_BLOT_UM
    along = abs(mark["at_um"] - other["at_um"]) < max(mark["length_um"], other["length_um"]) // 2 + SAME_BLOT_UM
    return bool(across and along)
