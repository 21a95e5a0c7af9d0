"""Holds one screen's measurements to the user's tolerances."""

from math import sqrt

from strikeoff_firmware.diagnosis.episodes import Episode, Journal, mm
from strikeoff_firmware.diagnosis.lasting import Lasting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Shares of a tolerance. In spite of measurement error, a fault at it must be reported, and none at half of it.
RAISE_SHARE, CLEAR_SHARE, DRIFT_SHARE = 0.87, 0.6, 0.55
DRIFT_FRAMES = 4
STEADY_UM, PLATEAU_FRAMES = 80, 24
# CIEDE2000 discounts a change of chroma in a strong colour up to fourfold, which buyers of solid shades do not.
CIE_1976_SHARE, CHROMA_ALSO_FROM_SHARE = 0.88, 0.38

_REASONS = {
    "misfit": "Its edges lie away from the other screens' on both sides of its shapes",
    "smear": "Its leading edges are in place and its trailing edges are drawn out",
    "missing": "Where it should print, the cloth shows what lies beneath",
    "scabby": "Small unprinted gaps are spread over its shapes",
    "mottled": "Its shapes are clouded, both lighter and darker than taught",
    "off_shade": "Its shapes are evenly another colour, while the other colours hold",
}


class Plateaus:
    """Remembers the offset that a screen held for longest."""

    def __init__(self) -> None:
        self._latest: "list[list[int]]" = []
        self._longest = self._latest

    def add(self, offset: "list[int]", steady: bool) -> None:
        if not steady:
            self._latest = []
        self._latest.append(offset)
        del self._latest[:-PLATEAU_FRAMES]
        if len(self._latest) >= len(self._longest):
            self._longest = self._latest

    def usual(self) -> "list[int] | None":
        settled = self._longest[len(self._longest) // 4 :]
        return [sorted(offset[axis] for offset in settled)[len(settled) // 2] for axis in range(2)] if settled else None


class ScreenJudge:
    def __init__(self, screen: int, journal: Journal, circumference_um: int) -> None:
        """`screen` counts from 1."""
        self.screen, self._journal = screen, journal
        self.geometry, self.paste = Lasting(journal, circumference_um), Lasting(journal, circumference_um)
        self._last_offset: "list[int] | None" = None
        self._plateaus, self._drift_frames = Plateaus(), 0
        self._furthest_um: "int | None" = None

    def judge_geometry(
        self, reading: "dict[str, Any]", span: "tuple[int, int, int]", limit_um: int, moved: bool
    ) -> "Episode | None":
        """`span` is where a fault would have begun, the frame's end, and its new cloth.

        Returns an episode that began or ended.
        """
        offset = reading.get("offset_um")
        if reading.get("state") == "smear":
            return self._found(self.geometry, "smear", 2, span, {"offset_mm": None, "diagonal_mm": None})
        if offset is None:
            return None
        across, along, diagonal = offset
        if (
            self.geometry.quiet
            and not self._drift_frames
            and abs(across) + abs(along) + abs(diagonal) < DRIFT_SHARE * limit_um
        ):
            self._last_offset = offset
            return None
        size = (
            sqrt(across * across + (abs(along) + max(abs(diagonal) - reading["diagonal_doubt_um"], 0) / 2) ** 2)
            / limit_um
        )
        size -= 0 if self.geometry.episode or self._drift_frames else reading.get("doubt_um", 0) / limit_um
        last, self._last_offset = self._last_offset, offset
        self._watch_drift(size, offset, span[1])
        if size < (CLEAR_SHARE if self.geometry.episode else RAISE_SHARE):
            facts, usual = self.geometry.facts, self._plateaus.usual()
            if facts and facts["kind"] == "misfit" and usual:  # the last readings were of its being put right
                facts["offset_mm"] = [mm(usual[0], 3), mm(usual[1], 3)]
            return None if self.geometry.quiet else self.geometry.not_found(span[0], span[2])
        facts = self.geometry.facts
        if self.geometry.quiet:
            self._plateaus, self._furthest_um = Plateaus(), 0
        self._furthest_um = max(self._furthest_um or 0, abs(across) + abs(along) + abs(diagonal))
        # The frame in which a screen moves shows it in two places, so a reading counts once the next bears it out.
        steady = last is not None and abs(last[0] - across) + abs(last[1] - along) < STEADY_UM
        self._plateaus.add(offset, steady)
        numbers = {}
        if steady or not facts or not facts["offset_mm"]:
            across, along, diagonal = last if last and steady else offset
            diagonal = diagonal if abs(diagonal) > reading["diagonal_doubt_um"] else 0
            numbers = {"offset_mm": [mm(across, 3), mm(along, 3)], "diagonal_mm": mm(diagonal, 2)}
        return self._found(self.geometry, "misfit", 2 if moved and size > 1.5 else 1, span, numbers)

    def shade_is_off(self, reading: "dict[str, Any]", limit: float) -> bool:
        difference = reading.get("delta_e")
        if difference is None or reading.get("state"):
            return False
        limit *= CLEAR_SHARE if self.paste.episode else RAISE_SHARE
        return bool(
            difference >= limit
            or (reading["delta_e_76"] >= CIE_1976_SHARE * limit and difference >= CHROMA_ALSO_FROM_SHARE * limit)
        )

    def judge_paste(self, reading: "dict[str, Any]", span: "tuple[int, int, int]", off_shade: bool) -> "Episode | None":
        """Even a missing screen waits for a second frame: the first may be half leader cloth, or another colourway."""
        state = reading.get("state")
        if state in ("missing", "scabby", "mottled"):
            return self._found(self.paste, state, 1, span, {"delta_e": None, "shade": None})
        if off_shade:
            return self._found(
                self.paste, "off_shade", 1, span, {"delta_e": round(reading["delta_e"], 1), "shade": reading["shade"]}
            )
        if self.paste.quiet or not reading.get("inked"):
            return None
        return self.paste.not_found(span[0], span[2])

    def reach_um(self) -> "int | None":
        """The furthest that it was out in its latest misfit, or None if it has had none, or has another fault."""
        return self._furthest_um if self.geometry.kind in ("misfit", "") and self.paste.quiet else None

    @property
    def state(self) -> str:
        if self.geometry.episode or self.paste.episode:
            return "fault"
        return "drifting" if self._journal.has_notice("drift", self.screen) else "ok"

    def _found(
        self, question: Lasting, kind: str, weight: int, span: "tuple[int, int, int]", numbers: "dict[str, Any]"
    ) -> "Episode | None":
        episode = question.found(kind, weight, span[0], span[1])
        if episode is None:
            return None
        if episode.facts["kind"] == kind or episode.sent is None:
            episode.facts.update(numbers)
            episode.facts.update({"kind": kind, "screen": self.screen, "reasons": [_REASONS[kind]]})
        if episode.sent is None:
            return episode  # the caller adds the witness and raises it
        self._journal.report(episode)
        return None

    def _watch_drift(self, size: float, offset: "list[int]", at_um: int) -> None:
        if size < DRIFT_SHARE and not self._drift_frames:
            return
        drifting = size > (0.8 if self._drift_frames >= DRIFT_FRAMES else 1) * DRIFT_SHARE and not self.geometry.episode
        self._drift_frames = self._drift_frames + 1 if drifting else 0
        message = None
        if self._drift_frames >= DRIFT_FRAMES:
            adviser = self._journal.adviser
            moves = adviser.moves(offset[0] / 1000, offset[1] / 1000, offset[2] / 1000)
            message = "%s is drifting out of register%s" % (adviser.who(self.screen), ": " + moves if moves else "")
        self._journal.notice("drift", self.screen, at_um, message)
