"""Tells a colour that two screens make together from a screen of its own."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised

LEAST_PATCH_PIXELS = 12
# An overprint is this much rarer than its pastes, and lies among them: two screens' edges seldom coincide.
RARER_BY, LEAST_ENCLOSED_SHARE = 2.5, 0.85
# In log levels, from the line between the darker paste's depth and the sum of both.
MOST_ASIDE = 0.16
LEAST_EXPLAINED_SHARE = 0.7
_BETWEEN = np.linspace(0, 1, 9)[:, None, None]


class Patch(NamedTuple):
    colour: int
    pastes: tuple[int, int]
    rows: np.ndarray  # with the columns, its pixels and its blurred rim
    columns: np.ndarray


def find_overprints(picture: np.ndarray, covers: np.ndarray, cloth: np.ndarray, pastes: np.ndarray) -> list[Patch]:
    """The patches of every colour that is, nearly everywhere, two of the others on top of each other."""
    labels = np.where(covers.sum(0) > 50, covers.argmax(0), len(covers))
    areas = np.bincount(labels.ravel(), minlength=len(covers) + 1)[:-1]
    bare = np.log(raised(cloth))
    depths, found = bare - np.log(raised(pastes)), list[Patch]()
    for colour in np.argsort(-areas).tolist():
        allowed = areas > RARER_BY * areas[colour]
        allowed[[patch.colour for patch in found]] = False
        if allowed.sum() < 2:
            continue
        core = cv2.morphologyEx((labels == colour).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        rimmed = cv2.dilate(core, np.ones((5, 5), np.uint8))
        _, parts, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(rimmed, np.ones((3, 3), np.uint8)))
        patches, explained = [], 0
        for part, (left, top, width, height, _) in enumerate(boxes[1:].tolist(), 1):
            box = np.s_[top : top + height, left : left + width]
            own = parts[box] == part
            inside, around = own & (core[box] > 0), labels[box][own & (rimmed[box] == 0)]
            if inside.sum() >= LEAST_PATCH_PIXELS and len(around):
                shares = np.bincount(around, minlength=len(covers) + 1)[:-1] / len(around)
                depth = bare - np.log(raised(np.median(picture[box][inside], 0)))
                if pair := _pair_for(depth, depths, shares, allowed):
                    rows, columns = np.nonzero(own)
                    patches.append(Patch(colour, pair, rows + top, columns + left))
                    explained += int(inside.sum())
        if explained > LEAST_EXPLAINED_SHARE * max(core.sum(), areas[colour] / 3):
            found += patches
    return found


def _pair_for(depth: np.ndarray, depths: np.ndarray, shares: np.ndarray, allowed: np.ndarray) -> tuple[int, int] | None:
    """The paste that surrounds a patch of this depth, and the one that would darken it so."""
    host = int(shares.argmax())
    darker = np.maximum(depths, depths[host])
    aside = np.linalg.norm(darker + _BETWEEN * (depths + depths[host] - darker) - depth, axis=2).min(0)
    aside[~allowed | (shares + shares[host] < LEAST_ENCLOSED_SHARE) | (np.arange(len(depths)) == host)] = np.inf
    return (host, int(aside.argmin())) if allowed[host] and aside.min() < MOST_ASIDE else None
