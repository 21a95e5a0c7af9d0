"""Pale lines along the web: a streak in one screen, or a scrimp or glue through all of them."""

from strikeoff_firmware.diagnosis.episodes import Episode, Journal
from strikeoff_firmware.diagnosis.spots import Spots, describe_place, weigh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Mark = dict[str, Any]

MOST_LINES = 24
LONG_UM, LONG_RATIO, LEAST_WIDTH_UM = 4500, 2.2, 600
SAME_COLUMN_UM = 1800
# A fold wanders across the cloth; a streak cannot.
WANDER_SHARE, MOST_WANDER_UM = 0.025, 6000
SPOTS_MAKE_A_LINE = 3
LEAST_LENGTH_UM = 6000
# How much worse, for each pixel, one screen's absence may fit than that of all of them.
ONE_SCREEN_SLACK = 0.6
# Glue only weakens the print, and over a width that no nick in a squeegee has.
GLUE_BELOW_DEPTH, GLUE_FROM_UM = 0.85, 7000


class Line:
    def __init__(self, mark: "Mark") -> None:
        self.best, self.across_um = mark, mark["across_um"]
        self.start_um = self.end_um = mark["at_um"]
        self.length_um = self.clean_um = self.count = 0
        self.lack, self.extra = [0.0] * len(mark["lack"]), [0.0] * len(mark["lack"])
        self.bare = self.depth = 0.0
        self.episode: "Episode | None" = None

    def take(self, mark: "Mark") -> None:
        half, weight = mark["length_um"] // 2, mark["length_um"]
        self.start_um, self.end_um = min(self.start_um, mark["at_um"] - half), max(self.end_um, mark["at_um"] + half)
        self.length_um, self.clean_um, self.across_um = self.length_um + weight, 0, mark["across_um"]
        self.count += 1
        self.best = mark if mark["size_um"] > self.best["size_um"] else self.best
        share = weight / self.length_um
        self.lack = [mean + share * (value - mean) for mean, value in zip(self.lack, mark["lack"])]
        self.extra = [mean + share * (value - mean) for mean, value in zip(self.extra, mark["extra"])]
        self.bare += share * (mark["bare"] - self.bare)
        self.depth += share * (mark["depth"] - self.depth)

    def holds(self, mark: "Mark") -> bool:
        wander = min(int(WANDER_SHARE * abs(mark["at_um"] - self.end_um)), MOST_WANDER_UM)
        fixed = self.episode is not None and self.episode.facts["kind"] == "streak"
        reach = (
            SAME_COLUMN_UM
            + max(mark["width_um"], self.best["width_um"]) * (4 if self.best["width_um"] > GLUE_FROM_UM else 2) // 4
            + (0 if fixed else wander)
        )
        return bool(mark["pale"] and abs(mark["across_um"] - self.across_um) < reach)


class Lines:
    def __init__(self, journal: Journal, spots: Spots, circumference_um: int) -> None:
        self._journal, self._spots, self._turn = journal, spots, circumference_um
        self.lines: "list[Line]" = []

    def claim(self, mark: "Mark", priors: "list[float]") -> bool:
        """Takes the mark if it is part of a line, together with the spots in its column."""
        if not mark["pale"]:
            return False
        known = [line for line in self.lines if line.holds(mark)]
        line = known[0] if known else Line(mark)
        if not known:
            long = (
                mark["strong"]
                and mark["width_um"] >= LEAST_WIDTH_UM
                and mark["length_um"] >= max(LONG_UM, LONG_RATIO * mark["width_um"])
            )
            if (not long and self._places_in_column(mark) < SPOTS_MAKE_A_LINE) or len(self.lines) >= MOST_LINES:
                return False
            self.lines.append(line)
            for spot in self._spots.withdraw(lambda spot: line.holds(spot.best)):
                if spot.scored and (spot.best["strong"] or spot.hits > 1):
                    line.take(dict(spot.best, at_um=spot.first["at_um"]))
        line.take(mark)
        self._judge(line, priors, False)
        return True

    def passed(self, new_um: int, priors: "list[float]") -> None:
        for line in list(self.lines):
            line.clean_um += new_um
            streak = line.episode is not None and line.episode.facts["kind"] == "streak"
            if line.clean_um > (2.5 if streak else 1.6) * self._turn:
                self._finish(line, priors, "cleared")

    def withdraw(self, belongs: "Any") -> None:
        for line in [line for line in self.lines if belongs(line)]:
            self.lines.remove(line)
            if line.episode:
                self._journal.end(line.episode, "withdrawn")

    def close(self, at_um: int, priors: "list[float]") -> None:
        for line in list(self.lines):
            if line.episode and line.episode.facts["kind"] == "streak" and line.clean_um < self._turn:
                line.end_um = at_um
            self._finish(line, priors, "closed")

    def _finish(self, line: Line, priors: "list[float]", state: str) -> None:
        self._judge(line, priors, True)
        self.lines.remove(line)
        if line.episode:
            self._journal.end(line.episode, state)

    def _places_in_column(self, mark: "Mark") -> int:
        """At how many places around the screen this column has pale spots, the mark's included."""
        places = [mark["at_um"]]
        for spot in self._spots.spots:
            if spot.best["pale"] and abs(spot.best["across_um"] - mark["across_um"]) < SAME_COLUMN_UM:
                new = all((spot.last_um - place + 3000) % self._turn > 6000 for place in places)
                places += [spot.last_um] if new and spot.best["strong"] else []
        return len(places)

    def _judge(self, line: Line, priors: "list[float]", over: bool) -> None:
        """A line in one screen is a streak once it has outlasted a revolution, and a scrimp once it has not."""
        glue = line.depth < GLUE_BELOW_DEPTH and line.best["width_um"] > GLUE_FROM_UM
        one_screen = not glue and max(line.lack) > line.bare - ONE_SCREEN_SLACK
        lasted = line.end_um - line.start_um > 0.95 * self._turn
        if one_screen and not (lasted or over):
            return
        if line.length_um < LEAST_LENGTH_UM and not lasted:
            return
        if line.episode is None:
            line.episode = self._journal.begin(line.start_um)
            line.episode.picture = line.best.get("picture")
        episode, sightings = line.episode, min(line.count, 4)
        screen, _, sureness, hypotheses = weigh(
            [sightings * value for value in line.extra], [sightings * value for value in line.lack], priors
        )
        describe_place(episode, line.best, self._turn)
        episode.start_um, episode.end_um = max(line.start_um, 0), line.end_um
        if one_screen and lasted:
            screen = 1 + hypotheses["II"].index(max(hypotheses["II"]))
            reason = "A pale line stays in one column for more than a revolution, in this screen's shapes only"
            verdict = {"kind": "streak", "screen": screen, "confidence": 0.99 * sureness}
        else:
            reason = "A pale line runs along the web through " + (
                "the print, once" if one_screen else "several colours"
            )
            kind = "glue" if glue else "scrimp"
            verdict = {"kind": kind, "screen": None, "confidence": 0.9 if one_screen else 0.97}
        episode.facts.update(dict(verdict, hypotheses=hypotheses, reasons=[reason], count=line.count))
        self._journal.report(episode)
