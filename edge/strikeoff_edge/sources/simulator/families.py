"""Seeded designs of the kinds that make inspection hard in different ways."""

import numpy as np

from strikeoff_edge.files.jobfile import MAX_SCREENS
from strikeoff_edge.sources.simulator.artwork import BARE, Artwork, Design, Ink, make_colours
from strikeoff_edge.sources.simulator.shapes import DISC, leaf, petal, ring, turn

FAMILIES = ("scatter", "blotch", "stripes_along", "stripes_across", "sparse", "half_drop", "tonal")
_MOTIF_RADIUS_MM = 11
_AREA_PER_MOTIF_MM2 = 520
_SQUARE = np.array([0, 1, 1 + 1j, 1j])


def _motif(art: Artwork, rng: np.random.Generator, centre: complex, body: int, detail: int, tonal: bool) -> None:
    reach = _MOTIF_RADIUS_MM * rng.uniform(0.7, 1.15) * turn(rng.uniform(0, 7))
    petals = int(rng.integers(4, 8))
    outline = (
        ring(petals) * petal(4.2 / petals),
        2.2 * leaf(rng.uniform(-0.1, 0.1), 0.5) - 1.1,
        0.8 * DISC,
        ring(2 * petals)[:, 0] * np.tile([1.1, 0.6], petals),
    )[rng.integers(4)]
    for share in np.linspace(0, 1, 13) if tonal else [0]:
        art.fill(centre + reach * outline * (1 - 0.55 * share), {body: 0.25 + 0.75 * share if tonal else 1})
    # Half of the details fall on the body and make a third colour.
    overprint: Ink = {body: 1, detail: 1} if rng.random() < 0.5 else {detail: 1}
    art.fill(centre + 0.27 * reach * DISC, BARE if body == detail else overprint)


def _stripes(art: Artwork, rng: np.random.Generator, screens: int, along: bool) -> None:
    span_mm = art.width_mm if along else art.height_mm
    count = max(2 * screens, round(span_mm / 10))
    edges = np.cumsum([0, *rng.uniform(0.4, 1.6, count)])
    edges *= span_mm / edges[-1]
    order = np.concatenate([rng.permutation(screens + 1) for _ in range(count)])
    for start, end, screen in zip(edges, edges[1:], order, strict=False):
        sides = start + (end - start) * _SQUARE.real, _SQUARE.imag
        stripe = sides[0] + 1j * sides[1] * art.height_mm if along else sides[1] * art.width_mm + 1j * sides[0]
        art.fill(stripe, BARE if screen == screens else {int(screen): 1})


def make_design(
    family: str, seed: int = 0, screens: int = 4, circumference_mm: float = 640, repeats: int = 2
) -> Design:
    """A design of one of the `FAMILIES`. A blotch is the last screen; in a tonal design every other screen is tonal."""
    if family not in FAMILIES or not 1 <= screens <= MAX_SCREENS:
        raise ValueError(f"a design has 1 to {MAX_SCREENS} screens and is one of {', '.join(FAMILIES)}")
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    blotch = family == "blotch" and screens > 1
    width_mm = min(circumference_mm / repeats, 240) * rng.uniform(0.85, 1.1)
    art = Artwork(width_mm, circumference_mm, repeats, {screens - 1: 1} if blotch else BARE, family == "half_drop")
    if family.startswith("stripes"):
        _stripes(art, rng, screens, family == "stripes_along")
    else:
        thinning = {"sparse": 12, "half_drop": 2}.get(family, 1)
        count = max(screens, round(art.width_mm * art.height_mm / _AREA_PER_MOTIF_MM2 / thinning))
        for index, place in enumerate(art.scatter(rng, count, [], _MOTIF_RADIUS_MM)):
            body, detail = index % (screens - blotch), int(rng.integers(screens - blotch))
            _motif(art, rng, place, body, detail, family == "tonal" and body % 2 == 0)
    names = [f"colour {screen + 1}" for screen in range(screens)]
    return art.engrave(
        f"{family.replace('_', ' ').capitalize()} {seed}", names, make_colours(rng, screens, rng.random())
    )
