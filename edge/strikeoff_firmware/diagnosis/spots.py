"""Spots, kept in screen coordinates: one that comes back a revolution later belongs to a screen."""

from strikeoff_firmware.diagnosis.decision import likeliest, posterior, rounded
from strikeoff_firmware.diagnosis.episodes import Episode, Journal, mm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Mark = dict[str, Any]

MOST_SPOTS = 96
SAME_PLACE_UM = 1300
# The sequential test, in log odds. A faint mark is one that the cloth's own specks could be.
FAINT_HIT, STRONG_HIT, MISS = 3.5, 5.5, -2.0
CONFIRM_AT, ACCEPT_AT = 10.0, 0.0
GONE_AFTER_MISSES = 3
# A mark's flagged pixels are fewer than its own, so it is reported from this share of the smallest size.
SINGLE_SHARE, RECURRING_SHARE = 0.72, 0.45
# A faint mark that is thin, on an edge, or like no screen, recurs because the exemplar is a little wrong there.
SCREEN_FITS_ABOVE, LEAST_FAINT_UM = -2.0, 600
# Sightings of one spot share the model's errors, so many are worth no more than this.
MOST_INDEPENDENT = 4


def describe_place(episode: Episode, mark: "Mark", circumference_um: int) -> None:
    place = {
        "across_mm": mm(mark["x_um"]),
        "around_mm": mm(mark["at_um"] % circumference_um),
        "design_mm": mark["design_mm"],
    }
    episode.facts.update(
        {"x_mm": mm(mark["x_um"]), "place": place, "size_mm": [mm(mark["width_um"]), mm(mark["length_um"])]}
    )


def weigh(
    extra: "list[float]", lack: "list[float]", priors: "list[float]"
) -> "tuple[int, bool, float, dict[str, Any]]":
    """The screen from 1, whether its paste is extra rather than lacking, how sure that is, and both hypotheses."""
    joint = posterior(extra + lack, priors + priors)
    best = likeliest(joint)
    hypotheses = {"I": rounded(posterior(extra, priors)), "II": rounded(posterior(lack, priors))}
    return best % len(priors) + 1, best < len(priors), joint[best], hypotheses


def _counts_once(mark: "Mark", least_um: int) -> bool:
    """Whether one sighting is worth a report. A dim, thin mark is a slub in the yarn."""
    slub = mark["mild"] and not mark["pale"] and min(mark["width_um"], mark["length_um"]) < 0.6 * least_um
    return bool(mark["strong"] and mark["size_um"] >= SINGLE_SHARE * least_um and not slub)


def _plainness(mark: "Mark") -> float:
    """How sure a fault of the cloth is. A ragged mark along a screen's edge is often that screen's doing."""
    return 0.6 if mark["near"] and mark["cause"] != "lint" else 0.97


class Spot:
    def __init__(self, mark: "Mark", circumference_um: int) -> None:
        self.first = self.best = mark
        self.last_um, self.due_um = mark["at_um"], mark["at_um"] + circumference_um
        self.hits, self.misses, self.odds, self.size_um = 0, 0, 0.0, 0
        self.sums: "dict[str, list[float]]" = {}
        self.scored = 0
        self.recurring = self.phase_in_doubt = False
        self.episode: "Episode | None" = None


class Spots:
    def __init__(self, journal: Journal, circumference_um: int, repeat_um: int, slack_um: "tuple[int, int]") -> None:
        """`slack_um` is how far a place may be out, across and along, over one revolution."""
        self._journal, self._turn, self._repeat = journal, circumference_um, repeat_um
        self._wander, self._slack = slack_um
        self.spots: "list[Spot]" = []

    def add(self, mark: "Mark", limits: "dict[str, Any]") -> None:
        spot = self.recurrence(mark)
        if spot is None:
            spot = Spot(mark, self._turn)
            self._make_room()
            self.spots.append(spot)
        spot.hits, spot.misses, spot.phase_in_doubt = spot.hits + 1, 0, False
        spot.last_um, spot.due_um = mark["at_um"], mark["at_um"] + self._turn
        spot.odds = min(spot.odds + (STRONG_HIT if mark["strong"] else FAINT_HIT), 2 * CONFIRM_AT)
        spot.size_um = max(spot.size_um, mark["size_um"])
        spot.best = max(spot.best, mark, key=lambda each: ("lack" in each, each["strong"], each["size_um"]))
        if "lack" not in mark:
            return
        spot.scored += 1
        for key in ("extra", "lack", "colour"):
            spot.sums[key] = [
                total + value for total, value in zip(spot.sums.get(key) or [0.0] * len(mark[key]), mark[key])
            ]
        fits = max(max(spot.sums["extra"]), max(spot.sums["lack"])) > SCREEN_FITS_ABOVE * spot.scored
        thick = min(spot.best["width_um"], spot.best["length_um"]) >= LEAST_FAINT_UM
        believed = spot.best["strong"] or (fits and thick and spot.best.get("clear", True))
        if spot.odds >= CONFIRM_AT and believed and spot.size_um >= RECURRING_SHARE * limits["recurring_um"]:
            self._blame_screen(spot, limits["priors"])
        elif spot.hits == 1 and _counts_once(mark, limits["single_um"]):
            episode = self._describe(spot, limits["priors"])[0]
            # Until a revolution has passed, it may as well be a screen's.
            confidence = 0.5 if mark["screens"] else 0.9 * _plainness(mark)
            episode.facts.update({"kind": mark["cause"], "confidence": confidence, "reasons": ["Seen once so far"]})
            self._journal.report(episode)

    def passed(self, from_um: int, to_um: int, sure: bool, hidden: "Any" = lambda mark: False) -> None:
        """Every mark on the inspected cloth between these distances has been added, but for `hidden(mark)` ones."""
        for spot in list(self.spots):
            spot.phase_in_doubt = spot.phase_in_doubt or not sure
            while spot.due_um + SAME_PLACE_UM + self._slack < to_um and spot in self.spots:
                if spot.due_um + SAME_PLACE_UM + self._slack > from_um and not hidden(spot.best):
                    self._missed(spot)
                spot.due_um += self._turn

    def withdraw(self, belongs: "Any") -> "list[Spot]":
        """Removes the spots for which `belongs(spot)` holds, and returns them."""
        taken = [spot for spot in self.spots if belongs(spot)]
        for spot in taken:
            self._remove(spot, "withdrawn")
        return taken

    def doubt(self, belongs: "Any") -> None:
        """Takes back what was said of the spots for which `belongs(spot)` holds, but goes on watching their places."""
        for spot in [spot for spot in self.spots if belongs(spot)]:
            if spot.episode:
                self._journal.end(spot.episode, "withdrawn")
            spot.episode, spot.odds, spot.first = None, FAINT_HIT, dict(spot.first, strong=False)

    def close(self, at_um: int) -> None:
        for spot in list(self.spots):
            if spot.episode and spot.recurring and not spot.misses:
                spot.episode.end_um = at_um
            self._remove(spot, "closed" if spot.recurring else "cleared")

    def recurrence(self, mark: "Mark") -> "Spot | None":
        for spot in self.spots:
            reach = SAME_PLACE_UM + min(spot.size_um, mark["size_um"]) // 3
            period = self._repeat if spot.phase_in_doubt else self._turn
            apart = mark["at_um"] - spot.last_um
            along = reach + self._slack
            aside = abs(mark["across_um"] - spot.best["across_um"])
            near = aside < reach + self._wander and (apart + along) % period < 2 * along
            if near and apart > along and mark["pale"] == spot.best["pale"]:
                return spot
        return None

    def _missed(self, spot: Spot) -> None:
        spot.misses += 1
        spot.odds += MISS
        if spot.recurring:
            if spot.misses >= GONE_AFTER_MISSES:
                self._remove(spot, "cleared")
        elif spot.odds <= ACCEPT_AT or (spot.episode and not spot.phase_in_doubt):
            if spot.episode:
                spot.episode.facts.update(
                    {"confidence": _plainness(spot.best), "reasons": ["It did not come back a revolution later"]}
                )
            self._remove(spot, "cleared")

    def _describe(self, spot: Spot, priors: "list[float]") -> "tuple[Episode, int, bool, float]":
        if spot.episode is None:
            spot.episode = self._journal.begin(spot.first["at_um"])
            spot.episode.picture = spot.best.get("picture")
        episode, share = spot.episode, min(spot.scored, MOST_INDEPENDENT) / spot.scored
        extra, lack, colour = ([share * total for total in spot.sums[key]] for key in ("extra", "lack", "colour"))
        screen, is_extra, sureness, hypotheses = weigh(extra, lack, priors)
        hypotheses["published"] = rounded(posterior(colour, priors))
        describe_place(episode, spot.best, self._turn)
        episode.facts.update({"hypotheses": hypotheses, "count": spot.hits})
        episode.end_um = spot.last_um + spot.best["length_um"] // 2
        return episode, screen, is_extra, sureness

    def _blame_screen(self, spot: Spot, priors: "list[float]") -> None:
        spot.recurring = True
        episode, screen, is_extra, sureness = self._describe(spot, priors)
        colour = "its colour is that paste's, over what lies there" if is_extra else "that paste is absent there"
        reasons = ["It comes back at one place on every revolution", "Of all screens, this one fits best: " + colour]
        kind = "screen_damage" if is_extra else "stick_in"
        episode.facts.update({"kind": kind, "screen": screen, "confidence": 0.99 * sureness, "reasons": reasons})
        self._journal.report(episode)

    def _remove(self, spot: Spot, state: str) -> None:
        self.spots.remove(spot)
        if spot.episode:
            self._journal.end(spot.episode, state)

    def _make_room(self) -> None:
        if len(self.spots) >= MOST_SPOTS:
            weakest = min(
                self.spots, key=lambda spot: (spot.recurring, spot.episode is not None, spot.odds, spot.last_um)
            )
            self._remove(weakest, "closed")
