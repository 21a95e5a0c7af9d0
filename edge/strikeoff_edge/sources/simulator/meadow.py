"""The demo design: poppies, daisies and ferns on a sky blue blotch, in six screens."""

import numpy as np

from strikeoff_edge.sources.simulator.artwork import BARE, Artwork, Design, Ink
from strikeoff_edge.sources.simulator.shapes import DISC, arc, leaf, petal, ring, stem, turn

SCREENS = {
    "navy": (38, 52, 98),
    "forest": (44, 98, 82),
    "poppy": (208, 62, 54),
    "sage": (136, 170, 124),
    "ochre": (228, 170, 56),
    "sky": (168, 202, 216),
}
NAVY, FOREST, POPPY, SAGE, OCHRE, SKY = ({screen: 1.0} for screen in range(len(SCREENS)))
OLIVE = SAGE | OCHRE
_WIDTH_MM = 240


def _blush(tone: float) -> Ink:
    return dict.fromkeys(POPPY, round(tone * 32) / 32)


def _veined_leaf(art: Artwork, rng: np.random.Generator, base: complex, reach: complex, ink: Ink, vein: Ink) -> None:
    bend = rng.uniform(-0.25, 0.25)
    art.fill(base + reach * leaf(bend, 0.42), ink)
    art.fill(base + 0.9 * reach * stem(0.9 * bend, 0.035), vein)
    steps = np.linspace(0.2, 0.66, 4)[:, None]
    for side in (-1, 1):
        ribs = (0.29 - 0.18 * steps) * turn(2 * bend * steps + 0.8 * side) * stem(-0.15 * side, 0.12)
        art.fill(base + reach * (arc(bend, steps) + ribs), vein)


def _frond(art: Artwork, rng: np.random.Generator, centre: complex, length_mm: float, ink: Ink, pairs: int) -> None:
    reach, bend = length_mm * turn(rng.uniform(0, 7)), rng.choice([-1, 1]) * rng.uniform(0.15, 0.35)
    base = centre - reach * (0.55 + 0.4j * bend)
    art.fill(base + reach * stem(bend, 1.3 / length_mm), ink)
    for side in (-1, 1):
        steps = np.linspace(0.16, 0.92, pairs)[:, None] + 0.015 * side
        blades = (0.3 - 0.15 * steps) * turn(np.arctan(2 * bend * steps) + side * (1.05 - 0.35 * steps))
        art.fill(base + reach * (arc(bend, steps) + blades * leaf(-0.18 * side, 2.3 / pairs)), ink)
    art.fill(base + reach * (0.98 + 0.96j * bend + 0.16 * turn(np.arctan(2 * bend)) * leaf(0, 2.3 / pairs)), ink)


def _berries(art: Artwork, rng: np.random.Generator, centre: complex, ink: Ink) -> None:
    reach = rng.uniform(24, 30) * turn(rng.uniform(0, 7))
    base, steps = centre - 0.6 * reach, np.linspace(0.3, 1, 7)[:, None]
    twigs = 0.27 * turn(0.4 * steps + np.array([0.8, -0.8, 0.8, -0.8, 0.8, -0.8, 0])[:, None])
    art.fill(base + reach * stem(0.2, 0.04), FOREST)
    art.fill(base + reach * (arc(0.2, steps) + twigs * stem(0, 0.12)), FOREST)
    tips = base + reach * (arc(0.2, steps) + twigs)
    art.fill(tips + 2.5 * DISC, ink)
    art.fill(tips + 0.8 - 0.8j + 0.65 * DISC, BARE)


def _poppy(art: Artwork, rng: np.random.Generator, centre: complex, radius_mm: float, depth: float) -> None:
    facing = rng.uniform(0, 7)
    for count, size, rim_tone in ((6, 1.0, 0.62), (5, 0.7, 0.45)):
        for direction in ring(count)[:, 0] * turn(facing + size * 2):
            outline = radius_mm * size * rng.uniform(0.92, 1.05) * direction * petal(1.1, 0.035, rng.uniform(0, 7))
            art.fill(centre + outline, _blush(min(1, depth + 0.15)) if depth < 0.8 else _blush(0.16))
            inside = 1 - 0.8 / (radius_mm * size)
            for share in np.linspace(0, 1, 12):
                tone = depth * min(1, rim_tone + 0.75 * share * (1.1 - rim_tone) / 0.6)
                art.fill(centre + 0.25 * direction + outline * inside * (1 - 0.62 * share), _blush(tone))
    stamens = radius_mm * ring(22) * rng.uniform(0.27, 0.36, (22, 1))
    art.fill(centre + stamens * stem(0.08, 0.09), NAVY)
    art.fill(centre + stamens + 0.036 * radius_mm * DISC, NAVY if depth < 0.8 else OCHRE)
    art.fill(centre + 0.19 * radius_mm * DISC, NAVY if depth > 0.8 else OCHRE)
    art.fill(centre + 0.14 * radius_mm * ring(7) * leaf(0, 0.36), SAGE if depth > 0.8 else NAVY)


def _daisy(art: Artwork, rng: np.random.Generator, centre: complex, radius_mm: float, petals: Ink, eye: Ink) -> None:
    directions = radius_mm * ring(13) * turn(rng.normal(0, 0.025, (13, 1))) * rng.uniform(0.9, 1.05, (13, 1))
    art.fill(centre + turn(rng.uniform(0, 7)) * directions * petal(0.32), petals)
    art.fill(centre + 0.3 * radius_mm * DISC, eye)
    art.fill(centre + 0.18 * radius_mm * ring(6) + 0.5 * DISC, POPPY | OCHRE)


def meadow(seed: int = 0, circumference_mm: float = 640) -> Design:
    """The seed moves the flowers. The design repeats about every 320 mm around the screen."""
    rng = np.random.default_rng(seed)
    art = Artwork(_WIDTH_MM, circumference_mm, max(1, round(circumference_mm / 320)), SKY)
    taken: list[tuple[complex, float]] = []

    def places(per_square_metre: float, radius_mm: float) -> list[complex]:
        return art.scatter(rng, max(2, round(per_square_metre * art.width_mm * art.height_mm / 1e6)), taken, radius_mm)

    poppies, fronds, daisies, berries = places(105, 36), places(160, 21), places(210, 13), places(130, 12)
    florets, dots = places(600, 5), places(900, 2.5)
    art.fill(np.array(dots)[:, None] + 1.1 * DISC, BARE)
    for index, place in enumerate(fronds):
        _frond(art, rng, place, rng.uniform(50, 62), *((FOREST, 9), (SAGE, 5), (OLIVE, 7))[index % 3])
    for index, place in enumerate(florets):
        petals, eye = ((BARE, OCHRE), (NAVY, BARE), (_blush(0.45), NAVY))[index % 3]
        art.fill(place + rng.uniform(3.6, 4.8) * turn(rng.uniform(0, 7)) * ring(5) * petal(0.8), petals)
        art.fill(place + 1.1 * DISC, eye)
    for place in poppies:
        for index, direction in enumerate(turn(rng.uniform(0, 7) + np.array([0, 0.7, 2.6, 3.3, 4.8]))):
            inks = (SAGE, FOREST) if index % 2 else (FOREST, SAGE)
            _veined_leaf(art, rng, place + 17 * direction, rng.uniform(26, 33) * direction, *inks)
    for index, place in enumerate(berries):
        _berries(art, rng, place, (NAVY, POPPY, NAVY)[index % 3])
    for index, place in enumerate(daisies):
        _daisy(art, rng, place, rng.uniform(12, 15), *((OCHRE, NAVY) if index % 3 == 0 else (BARE, OCHRE)))
    for index, place in enumerate(poppies):
        _poppy(art, rng, place, rng.uniform(25, 30), 0.55 if index % 3 == 1 else 1)
    return art.engrave("Meadow", list(SCREENS), list(SCREENS.values()))
