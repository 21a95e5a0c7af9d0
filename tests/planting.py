"""Draws prints and plants faults in them. A planter returns the faulty picture and the fault's box, or None."""

import cv2
import numpy as np

from strikeoff_edge.teach.layers import find_colours, label_colours

GROUND, RED, BLUE, GREEN = (196, 170, 120), (150, 30, 40), (40, 60, 140), (30, 105, 70)


def drawn_print(seed, shape=(320, 320), inks=(RED, BLUE, GREEN), ground=GROUND, moved=None):
    """Scattered flowers of overlapping petals, without grain. `moved` maps an ink to its (x, y) offset in pixels."""
    rng = np.random.default_rng(seed)
    picture = np.full((*shape, 3), ground, np.uint8)
    centres = rng.uniform(0, shape[::-1], (shape[0] * shape[1] // 4500, 2))
    for ink in inks:
        for centre in np.repeat(centres, 2, 0):
            place = centre + rng.normal(0, 10, 2) + (moved or {}).get(ink, 0)
            cv2.ellipse(picture, (place, rng.uniform((9, 18), (16, 40)), rng.uniform(0, 180)), ink, -1, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 0.7)


def photograph_again(photo, rng, grain_levels=5):
    """Another length of the same print: shifted, stretched, lit otherwise, and with grain of its own."""
    high, wide = photo.shape[:2]

    def smooth(size, channels):
        return cv2.resize(rng.normal(0, size, (4, 4, channels)), (wide, high), interpolation=cv2.INTER_CUBIC)

    places = np.dstack(np.meshgrid(np.arange(wide), np.arange(high))) + rng.uniform(-8, 8, 2) + smooth(1.0, 2)
    moved = cv2.remap(photo, places.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return with_grain(moved * (rng.uniform(0.93, 1.07) + smooth(0.015, 1))[..., None], rng, grain_levels)


def with_grain(picture, rng, levels=5):
    """Threads along and across the web, darker and lighter in proportion to the colour."""
    noise = rng.normal(0, 1, (2, *picture.shape[:2])).astype(np.float32)
    threads = 2 * (cv2.blur(noise[0], (1, 9)) + cv2.blur(noise[1], (9, 1)))
    grainy = picture * (1 + threads[..., None] * levels / 140) + rng.normal(0, 1.5, picture.shape)
    return np.clip(grainy, 0, 255).astype(np.uint8)


def bare_cloth(photo):
    """The colour of unprinted cloth under this photo's light."""
    return np.full(3, np.clip(1.1 * np.percentile(photo.max(2), 99.5), 200, 250))


def _paint(photo, shape, colour):
    cover = cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 0.7)[..., None]
    x, y, wide, high = cv2.boundingRect(shape)
    return (photo * (1 - cover) + colour * cover).astype(np.uint8), (x, y, x + wide, y + high)


def _place(photo, rng, colour):
    """A random place, away from the border, at which this colour would show."""
    shows = np.abs(cv2.blur(photo, (5, 5)) - np.asarray(colour, float)).max(2) > 80
    rows, columns = np.nonzero(cv2.erode(shows.astype(np.uint8), np.ones((5, 5), np.uint8))[30:-30, 30:-30])
    if not len(rows):
        return None
    pick = rng.integers(len(rows))
    return int(columns[pick]) + 30, int(rows[pick]) + 30


def _blob(photo, rng, colour, radii_px, paint=None):
    if (centre := _place(photo, rng, colour)) is None:
        return None
    axes = rng.integers(*radii_px, 2, endpoint=True).tolist()
    shape = cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), centre, axes, rng.uniform(0, 180), 0, 360, 1, -1)
    return _paint(photo, shape, colour if paint is None else paint)


def stick_in(photo, rng):
    return _blob(photo, rng, bare_cloth(photo), (2, 4))


def stain(photo, rng):
    return _blob(photo, rng, (30, 25, 15), (6, 14), photo * (0.55, 0.5, 0.35))


def hole(photo, rng):
    return _blob(photo, rng, (12, 12, 12), (4, 6))


def lint(photo, rng):
    """A dark thread, of which at least half lies on print that it shows against."""
    colour = np.array([45, 40, 40])
    for _ in range(10):
        if (start := _place(photo, rng, colour)) is None:
            break
        angles = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.4, 5))
        path = start + np.cumsum(4 * np.stack([np.cos(angles), np.sin(angles)], 1), 0) - 0.5
        shape = cv2.polylines(np.zeros(photo.shape[:2], np.uint8), [path.astype(np.int32)], False, 1, 2)
        if np.median(np.abs(photo[shape > 0] - colour).max(1)) > 60:
            return _paint(photo, shape, colour)
    return None


def seam(photo, rng):
    """A raised band that catches the light, with a row of stitches and a shadow."""
    along, across = np.indices(photo.shape[:2])
    depth = along - rng.uniform(0.2, 0.8) * len(photo) - rng.uniform(-0.12, 0.12) * (across - photo.shape[1] / 2)
    shaded = _paint(photo, ((depth > 9) & (depth < 14)).astype(np.uint8), 0.6 * photo)[0]
    lit, box = _paint(shaded, (np.abs(depth) < 9).astype(np.uint8), np.minimum(1.25 * photo + 15, 255))
    return _paint(lit, ((np.abs(depth) < 7) & (across % 11 < 3)).astype(np.uint8), bare_cloth(photo))[0], box


def misfit(photo, rng, sliver):
    """Moves one colour by 3 to 6 px. It leaves bare cloth behind, or else the colours that lay around it."""
    colours = find_colours(photo)
    labels = label_colours(cv2.GaussianBlur(photo, (0, 0), 1), colours)
    shares = np.bincount(labels.ravel(), minlength=len(colours)) / labels.size
    distinct = np.abs(colours[:, None] - colours[shares > 0.02].astype(int)).max(2) > 40
    inked = np.abs(colours - bare_cloth(photo)).max(1) > 60
    choices = np.flatnonzero((shares > 0.01) & inked & (distinct.sum(1) >= 2) & (np.arange(len(shares)) > 0))
    if not len(choices):
        return None
    layer = rng.choice(choices)
    angle = rng.uniform(0, 2 * np.pi)
    offset_px = rng.uniform(3, 6) * np.array([np.cos(angle), np.sin(angle)])
    cover = cv2.GaussianBlur(cv2.medianBlur(np.uint8(255) * (labels == layer), 5), (0, 0), 0.6)
    beneath = cv2.inpaint(photo, cv2.dilate((cover > 60).astype(np.uint8), None), 2, cv2.INPAINT_TELEA)
    dye = cv2.inpaint(photo, cv2.dilate(cover, None) & cv2.inRange(cover, 0, 220), 2, cv2.INPAINT_TELEA)
    shift = np.column_stack([np.eye(2), offset_px])
    moved, dye = (
        cv2.warpAffine(part, shift, cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE) for part in (cover, dye)
    )
    before, after = cover[..., None] / 255, moved[..., None] / 255
    bare = np.maximum(before - after, 0) if sliver else 0
    faulty = dye * after + bare_cloth(photo) * bare + beneath * (1 - after - bare)
    return faulty.astype(np.uint8), (0, 0, *photo.shape[1::-1])


def hatched_pair(photo, rng):
    """The photo with patches of fine lines in two inks; and the same with one ink 2.5 to 4.5 px out."""
    y, x = np.indices(photo.shape[:2])
    angle, pitch_px = rng.uniform(0, np.pi), rng.uniform(5, 9)
    phase = (x * np.cos(angle) + y * np.sin(angle)) / pitch_px
    patches = cv2.resize(rng.normal(size=(6, 6)), photo.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    patches = patches > np.quantile(patches, 0.7)
    first, second = ((patches & ((phase + half) % 1 < 0.4)).astype(np.uint8) for half in (0, 0.5))
    inks = rng.permutation([RED, BLUE, GREEN, GROUND, (25, 20, 25)])
    way = angle + rng.normal(0, 0.5)
    moved = np.roll(first, np.round(rng.uniform(2.5, 4.5) * np.array([np.sin(way), np.cos(way)])).astype(int), (0, 1))
    return [_paint(_paint(photo, lines, inks[0])[0], second, inks[1])[0] for lines in (first, moved)]


PLANTERS = {
    "stick_in": stick_in,
    "stain": stain,
    "hole": hole,
    "lint": lint,
    "seam": seam,
    "misfit with a sliver": lambda photo, rng: misfit(photo, rng, sliver=True),
    "misfit without": lambda photo, rng: misfit(photo, rng, sliver=False),
}
