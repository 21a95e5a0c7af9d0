"""Says which marks are only symptoms of a whole screen's fault.

A mark names the `screens` whose paste would explain it, those it lies `under`, and those whose edges it is `beside`.
Unless it is a plain blot, it is also `near` those. Screens count from 0.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Mark = dict[str, Any]

WIDE_BAND_UM = 10_000
FITS_NONE_BELOW = -2.5
BLUR_UM = 1500
WIDE_MARK_UM, LONG_UM = 25_000, 150_000


def of_change(mark: "Mark", screen: int, of_paste: bool) -> bool:
    """Whether the mark could come from this screen's moving or, if `of_paste`, from its paste's changing."""
    if "lack" not in mark:
        return False
    if mark["cause"] != "seam":
        return screen in mark["under" if of_paste else "screens"] + mark["near"]
    # Only a stripe across the web, or a ground, can change in a band.
    length_um, under = mark["length_um"], screen in mark["under"]
    if mark["under"] == [screen] and (mark["mild"] or length_um > WIDE_BAND_UM):
        return True
    # A seam over bare cloth may have a paste's colour by chance, far from any of that screen's shapes.
    fits = screen in mark["screens"] and (under or screen in mark["beside"] or length_um > WIDE_BAND_UM)
    return fits or screen in mark["near"] or (under and length_um > 2 * WIDE_BAND_UM)


def of_fault(mark: "Mark", screen: int, kind: str) -> bool:
    """Whether the mark is what a screen with this fault goes on making."""
    if mark["cause"] == "seam":
        return of_change(mark, screen, True) and (
            mark["mild"] or screen in mark["near"] or kind in ("mottled", "smear")
        )
    explained, under = screen in mark["screens"] + mark["near"], screen in mark["under"]
    if screen in mark["near"] and not mark["solid"] and max(mark["extra"] + mark["lack"]) < FITS_NONE_BELOW:
        return True  # its paste on another's, in a way that teaching never saw
    if kind in ("scabby", "missing"):
        return mark["pale"] and explained
    if kind == "smear":
        return not mark["pale"] and explained
    if kind == "mottled":
        return explained or under
    return kind != "misfit" and mark["mild"] and (explained or under)


def outgrows(mark: "Mark", reach_um: "int | None") -> bool:
    """Whether it is a plain blot, too thick for a screen that has moved only this far to have made it."""
    if reach_um is None or "lack" not in mark or not mark["solid"] or mark["near"]:
        return False
    return bool(min(mark["width_um"], mark["length_um"]) > 2 * reach_um + BLUR_UM)


def is_sliver(mark: "Mark") -> bool:
    """Whether the mark could come from cloth that lies otherwise than it was registered."""
    return "lack" in mark and mark["cause"] != "seam" and bool(mark["mild"] or mark["near"] or not mark["solid"])


def is_wide(mark: "Mark") -> bool:
    """Whether it covers so much of the view that the screens' mean colours are not to be believed."""
    return bool(
        mark["strong"] and mark["size_um"] > WIDE_MARK_UM and max(mark["width_um"], mark["length_um"]) > LONG_UM
    )


class Unrest:
    """How the screens stood in a frame: those `moving`, `redrawn` and `repasted`, and their `faults`.

    A fault is a screen, a kind, and whether it has been raised or only seen once. `reaches_um` has, for each screen,
    how far it has moved if a misfit is all that is wrong with it, or else None.
    """

    def __init__(
        self,
        moving: "list[int]",
        redrawn: "list[int]",
        repasted: "list[int]",
        faults: "list[tuple[int, str, bool]]",
        reaches_um: "list[int | None]",
    ) -> None:
        self.reaches_um = reaches_um
        self.moving, self.redrawn, self.repasted, self.faults = moving, redrawn, repasted, faults

    def joined(self, other: "Unrest") -> "Unrest":
        return Unrest(
            self.moving + other.moving,
            self.redrawn + other.redrawn,
            self.repasted + other.repasted,
            self.faults + other.faults,
            self.reaches_um or other.reaches_um,
        )

    @property
    def changing(self) -> bool:
        return bool(self.moving or self.repasted)

    def explains(self, mark: "Mark") -> bool:
        """Whether a known fault accounts for the mark."""
        if mark["doubtful"] and (self.changing or self.faults):
            return True
        return any(of_fault(mark, screen, kind) for screen, kind, _ in self.faults)

    def may_hide(self, mark: "Mark") -> bool:
        """Whether a screen that is at fault prints so near this spot that its absence would prove nothing."""
        return any(screen in mark.get("beside", ()) for screen, _, _ in self.faults)

    def suspects(self, mark: "Mark") -> "list[int]":
        """The changing screens that might have made it."""
        moved = [screen for screen in self.moving if of_change(mark, screen, False)]
        return moved + [screen for screen in self.repasted if of_change(mark, screen, True)]

    def excuses(self, mark: "Mark", alone: bool) -> bool:
        """Whether a screen that is at fault and changing may have made it. A mere tremor makes no lone, solid blot."""
        changed = self.redrawn + self.repasted if alone and mark["solid"] else self.moving + self.repasted
        at_fault = [screen for screen, _, raised in self.faults if raised and screen in changed]
        return any(screen in at_fault and not outgrows(mark, self.reaches_um[screen]) for screen in self.suspects(mark))
