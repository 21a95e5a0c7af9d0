"""Sorts each frame's marks: a screen fault's symptom, dirt on the lens, a seam, part of a line, or a spot."""

from strikeoff_firmware.diagnosis.episodes import Episode, Journal, mm
from strikeoff_firmware.diagnosis.lens import Lens
from strikeoff_firmware.diagnosis.lines import Lines
from strikeoff_firmware.diagnosis.spots import Spots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Mark = dict[str, Any]

SAME_SEAM_UM = 40_000
LAST_ROWS_UM = 10_000
# Pieces of one blot, cut apart by the print's edges, lie this close.
SAME_BLOT_UM = 1500


class Marks:
    """Marks wait for one frame, which shows whether a screen was just then going wrong."""

    def __init__(self, journal: Journal, circumference_um: int, repeat_um: int) -> None:
        self._journal, self._turn = journal, circumference_um
        self._spots = Spots(journal, circumference_um, repeat_um)
        self._lines = Lines(journal, self._spots, circumference_um)
        self._lens = Lens(circumference_um)
        self._waiting: "list[Mark]" = []
        self._waiting_span = (0, 0, True)
        self._waiting_restless: "list[int]" = []
        self._judged: "list[Mark]" = []
        self._judged_to_um = 0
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
            if not any(other["size_um"] >= mark["size_um"] for other in twins):
                self._waiting = [other for other in self._waiting if not any(other is twin for twin in twins)]
                fresh.append(mark)
        self._release(evidence["restless"] + faulty, limits)
        self._waiting, self._waiting_restless = fresh, evidence["restless"] + faulty
        self._waiting_span = (evidence["from_um"], evidence["to_um"], evidence["sure"])

    def absorb(self, screen: int, from_um: int, to_um: int) -> None:
        """A fault of this whole screen began or ended here, so what it explains nearby was only its symptom."""

        def symptom(mark: "Mark") -> bool:
            return bool(screen in mark["screens"] and from_um <= mark["at_um"] <= to_um)

        self._spots.withdraw(lambda spot: spot.hits == 1 and symptom(spot.first))
        self._lines.withdraw(lambda line: line.start_um >= from_um and symptom(line.best))

    def close(self, at_um: int, limits: "dict[str, Any]") -> None:
        self._release([], limits)
        self._lines.close(at_um, limits["priors"])
        self._spots.close(at_um)

    def blamed(self) -> "list[dict[str, Any]]":
        """The open defects that name a screen."""
        episodes = [spot.episode for spot in self._spots.spots] + [line.episode for line in self._lines.lines]
        return [episode.facts for episode in episodes if episode and episode.facts["screen"]]

    def _release(self, restless: "list[int]", limits: "dict[str, Any]") -> None:
        from_um, to_um, sure = self._waiting_span
        if not sure:
            self._spots.passed(from_um, from_um, False)
        restless = restless + self._waiting_restless
        for mark in self._waiting:
            symptom = any(screen in mark["screens"] for screen in restless) or (restless and mark["doubtful"])
            if symptom or self._lens.explains(mark):
                continue
            if mark["cause"] == "seam":
                self._seam(mark)
            elif not self._lines.claim(mark, limits["priors"]) and not any(
                _overlap(mark, other) for other in self._judged
            ):
                self._spots.add(mark, limits)
        self._judged, self._waiting = self._waiting, []
        if self._spots.spots:  # the frame's last rows may hold half a mark, which the next frame shows whole
            self._spots.passed(
                from_um - (LAST_ROWS_UM if from_um < self._judged_to_um else 0), to_um - LAST_ROWS_UM, True
            )
        if self._lines.lines:
            self._lines.passed(max(to_um - max(from_um, self._judged_to_um), 0), limits["priors"])
        self._judged_to_um = to_um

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


def _overlap(mark: "Mark", other: "Mark") -> bool:
    across = abs(mark["across_um"] - other["across_um"]) < (mark["width_um"] + other["width_um"]) // 2 + SAME_BLOT_UM
    along = abs(mark["at_um"] - other["at_um"]) < max(mark["length_um"], other["length_um"]) // 2 + SAME_BLOT_UM
    return bool(across and along)
