"""Holds freshly taught colours to a colourway's approved shade."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from strikeoff_edge.colour import ciede2000, describe_shift, to_lab

Swatches = Mapping[str, Sequence[str]]  # "#rrggbb" for each screen, as each unit saw it


class Shade(NamedTuple):
    name: str
    approved: str
    seen: str
    delta_e: float
    shift: str


def compare_shades(names: Sequence[str], approved: Swatches, seen: Swatches, ordered: bool = True) -> list[Shade]:
    """Each screen as the unit with the worst news sees it.

    Cameras differ, so a unit is held to its own approved colours where it has some. Colours found without CAD come in
    no fixed order: unless `ordered`, each is held to the nearest approved one.
    """
    found = []
    for screen, name in enumerate(names):
        by_unit = []
        for unit, swatches in seen.items():
            standard = approved.get(unit) or next(iter(approved.values()))
            candidates = standard[screen : screen + 1] if ordered else standard
            if screen < len(swatches) and candidates:
                shades = [_shade(name, each, swatches[screen]) for each in candidates]
                by_unit.append(min(shades, key=lambda shade: shade.delta_e))
        found += sorted(by_unit, key=lambda shade: shade.delta_e)[-1:]
    return found


def _shade(name: str, approved: str, seen: str) -> Shade:
    standard, measured = (to_lab(list(bytes.fromhex(swatch[1:]))) for swatch in (approved, seen))
    delta_e = round(float(ciede2000(standard, measured)), 1)
    return Shade(name, approved, seen, delta_e, describe_shift(standard, measured) if delta_e >= 1 else "")
