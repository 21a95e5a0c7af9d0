"""Sorts each frame's marks: a screen fault's symptom, dirt on the lens, a seam, part of a line, or a spot."""

from strikeoff_firmware.diagnosis.episodes import Episode, Journal, mm
from strikeoff_firmware.diagnosis.lens import Lens
from strikeoff_firmware.diagnosis.lines import Lines
from strikeoff_firmware.diagnosis.spots import Spots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Mark = dict[str, Any]
    # The screens that are moving, those whose paste is changing, and those whose paste is known to be wrong.
    Unrest = tuple[list[int], list[int], list[int]]

SAME_SEAM_UM = 40_000
SMALL_UM = 3000
# A mark that a restless screen might explain waits this long for that screen to be found at fault.
PARKED_UM, MOST_PARKED = 300_000, 48
WIDE_BAND_UM = 10_000
# Pieces of one blot, cut apart by the print's edges, lie this close.
SAME_BLOT_UM = 1500


class Marks:
    """Marks wait for one frame, which shows whether a screen was just then going wrong."""

    def __init__(self, journal: Journal, circumference_um: int, repeat_um: int, slack_um: int) -> None:
        self._journal, self._turn = journal, circumference_um
        self._spots = Spots(journal, circumference_um, repeat_um, slack_um)
        self._lines = Lines(journal, self._spots, circumference_um)
        self._lens = Lens(circumference_um)
        self._waiting: "list[Mark]" = []
        self._waiting_span = (0, 0, True)
        self._waiting_unrest: "Unrest" = ([], [], [])
        self._parked: "list[Mark]" = []
        self._judged: "list[Mark]" = []
        self._judged_to_um = 0
        self.at_fault: "list[int]" = []
        self.gapped: "list[int]" = []  # scabby screens, whose symptoms are all pale
        self._seam_um: "int | None" = None

    def feed(self, evidence: "dict[str, Any]", faulty: "list[int]", limits: "dict[str, Any]") -> None:
        """`faulty` lists the screens, from 0, whose paste is known to be wrong all over."""
        marks = evidence["marks"]
        self._lens.see(marks)
        message = "Clean the camera: a dark mark stays at one place in the picture" if self._lens.dirty else None
        self._journal.notice("dirty_lens", None, evidence["to_um"], message)
        if message:
            self._spots.withdraw(lambda spot: not spot.recurring and self._lens.explains(spot.first))
        fresh = []
        for mark in marks:
            twins = [other for other in self._waiting if _overlap(mark, other)]
            if not any((other["strong"], other["size_um"]) >= (mark["strong"], mark["size_um"]) for other in twins):
                self._waiting = [other for other in self._waiting if not any(other is twin for twin in twins)]
                fresh.append(dict(mark))
        unrest = (evidence["restless"], evidence["repasted"], faulty)
        self._release(unrest, evidence["from_um"], limits)
        self._waiting, self._waiting_unrest = fresh, unrest
        self._waiting_span = (evidence["from_um"], evidence["to_um"], evidence["sure"])

    def absorb(self, screen: int, of_paste: bool, from_um: int, to_um: int) -> None:
        """A fault of this whole screen began or ended here, so what it explains nearby was only its symptom."""

        def symptom(mark: "Mark") -> bool:
            return bool(
                "lack" in mark
                and screen in mark["under" if of_paste else "screens"] + mark["near"]
                and from_um <= mark["at_um"] <= to_um
            )

        for mark in self._parked + self._waiting:
            mark["excused"] = mark.get("excused") or symptom(mark)
        self._spots.doubt(lambda spot: spot.hits == 1 and symptom(spot.first))
        self._lines.withdraw(lambda line: line.start_um >= from_um and symptom(line.best))

    def close(self, at_um: int, limits: "dict[str, Any]") -> None:
        self._release(([], [], []), at_um, limits, True)
        self._lines.close(at_um, limits["priors"])
        self._spots.close(at_um)

    def awaits(self, mark: "Mark") -> bool:
        """Whether a spot or a line is known at this mark's place. If not, a faint mark needs no more than its place."""
        return self._spots.recurrence(mark) is not None or any(line.holds(mark) for line in self._lines.lines)

    def blamed(self) -> "list[dict[str, Any]]":
        """The open defects that name a screen."""
        episodes = [spot.episode for spot in self._spots.spots] + [line.episode for line in self._lines.lines]
        return [episode.facts for episode in episodes if episode and episode.facts["screen"]]

    def _release(self, unrest: "Unrest", next_um: int, limits: "dict[str, Any]", closing: bool = False) -> None:
        from_um, to_um, sure = self._waiting_span
        if not sure:
            self._spots.passed(from_um, from_um, False)
        restless, repasted, faulty = (now + before for now, before in zip(unrest, self._waiting_unrest))
        at_fault = [screen for screen in restless + repasted if screen in self.at_fault]
        for mark in self._waiting:
            if "lack" not in mark:
                if not (restless or repasted) or max(mark["width_um"], mark["length_um"]) < SMALL_UM:
                    self._place(mark, limits)
                continue
            passing = _any_of(restless, mark["screens"] + mark["near"]) or _any_of(
                repasted, mark["under"] + mark["near"]
            )
            gapped = [] if mark["pale"] else self.gapped
            lasting = _any_of(
                [screen for screen in faulty if screen not in gapped],
                mark["screens"] + mark["near"] + mark["under"] * mark["mild"],
            ) or (mark["doubtful"] and bool(restless + repasted + faulty))
            known = _any_of(at_fault, mark["screens"] + mark["near"] + mark["under"])
            one_colour = len(mark["under"]) == 1 and (mark["mild"] or mark["length_um"] > WIDE_BAND_UM)
            band_of_paste = (one_colour or mark["length_um"] > 2 * WIDE_BAND_UM) and _any_of(
                restless + repasted + faulty, mark["under"]
            )
            if mark["cause"] == "seam" and not (
                band_of_paste or _any_of(restless + repasted + faulty, mark["screens"])
            ):
                self._seam(mark)
            elif lasting or mark["cause"] == "seam" or self._lens.explains(mark):
                continue
            elif passing or mark.get("excused"):
                self._parked = self._parked[-MOST_PARKED:] + [
                    dict(mark, until_um=next_um + PARKED_UM, excused=mark.get("excused") or known)
                ]
            else:
                self._place(mark, limits)
        for mark in [mark for mark in self._parked if mark["until_um"] <= next_um or closing]:
            self._parked.remove(mark)
            small = max(mark["width_um"], mark["length_um"]) < SMALL_UM
            if not mark["excused"] and (
                mark["solid"] or not _any_of(restless + repasted, mark["screens"] + mark["near"])
            ):
                self._place(mark, limits)
            elif mark["solid"] or small:
                self._spots.add(dict(mark, strong=False), limits)  # it counts if it recurs once the screen has settled
        self._judged, self._waiting = self._waiting, []
        to_um = min(to_um, next_um)  # a mark on cloth that the next frame shows too may be waiting with that frame's
        if self._spots.spots:
            self._spots.passed(to_um if restless or repasted else from_um - SAME_BLOT_UM, to_um, True)
        if self._lines.lines:
            self._lines.passed(max(to_um - max(from_um, self._judged_to_um), 0), limits["priors"])
        self._judged_to_um = to_um

    def _place(self, mark: "Mark", limits: "dict[str, Any]") -> None:
        if not ("lack" in mark and self._lines.claim(mark, limits["priors"])) and not any(
            _overlap(mark, other) for other in self._judged
        ):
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


def _any_of(screens: "list[int]", named: "list[int]") -> bool:
    return any(screen in named for screen in screens)


def _overlap(mark: "Mark", other: "Mark") -> bool:
    across = abs(mark["across_um"] - other["across_um"]) < (mark["width_um"] + other["width_um"]) // 2 + SAME_BLOT_UM
    along = abs(mark["at_um"] - other["at_um"]) < max(mark["length_um"], other["length_um"]) // 2 + SAME_BLOT_UM
    return bool(across and along)
