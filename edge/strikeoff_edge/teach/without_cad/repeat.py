"""Finds the repeat, and each frame's place in it.

The shifts around any loop of matching frames add up to a whole number of repeats, whatever the web's speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree

from strikeoff_edge.teach.checks import LEAST_MATCHED_SHARE
from strikeoff_edge.teach.without_cad.matches import Matches, find_matches

SLACK_CELLS, STRETCH = 1.2, 0.003
LEAST_AGREEMENT = 0.7


@dataclass(frozen=True)
class Repeat:
    """In pixels (x, y) of the upright frames."""

    step: np.ndarray  # from a point of the design to the same point one repeat on
    places: dict[int, np.ndarray]  # of each frame that could be placed, give or take whole steps
    same_across: bool = False  # stripes across the web

    @property
    def length(self) -> float:
        return float(np.hypot(*self.step))


def find_repeat(frames: Sequence[np.ndarray], mm_per_pixel: float) -> Repeat | None:
    matches = find_matches(frames, mm_per_pixel)
    places = _chain(matches, len(frames))
    linked = np.isin(matches.first, list(places))
    if len(places) < LEAST_MATCHED_SHARE * len(frames) or not linked.any():
        return None
    first, second, shifts, weights = (part[linked] for part in matches[:4])
    loops = shifts - np.array([places[b] - places[a] for a, b in zip(first, second, strict=True)])
    slack = SLACK_CELLS * matches.cell + STRETCH * np.abs(loops[:, 1])
    length = _common_length(np.abs(loops[:, 1]), weights, slack)
    if length is None:
        return None
    turns = np.round(loops[:, 1] / length)
    each = np.eye(len(frames))
    terms = np.column_stack([each[second] - each[first], turns])
    trust = weights * (np.abs(loops[:, 1] - turns * length) < 2 * slack)
    for _ in range(4):
        root = np.sqrt(trust)[:, None]
        solution = np.linalg.lstsq(terms * root, shifts * root, rcond=None)[0]
        trust = weights / (1 + ((terms @ solution - shifts) ** 2).sum(1) / matches.cell**2) ** 2
    return Repeat(solution[-1], {number: solution[number] for number in sorted(places)})


def _chain(matches: Matches, count: int) -> dict[int, np.ndarray]:
    """Places for the largest group of frames, through their surest matches."""
    costs, shifts = np.zeros((count, count)), np.zeros((count, count, 2))
    for index in np.argsort(matches.weights):
        first, second = matches.first[index], matches.second[index]
        costs[first, second] = (first != second) / matches.weights[index]
        shifts[first, second], shifts[second, first] = matches.shifts[index], -matches.shifts[index]
    tree = minimum_spanning_tree(costs)
    groups = connected_components(tree, directed=False)[1]
    order, parents = breadth_first_order(tree, int((groups == np.bincount(groups).argmax()).argmax()), directed=False)
    places = {int(order[0]): np.zeros(2)}
    for number in order[1:].tolist():
        places[number] = places[parents[number]] + shifts[parents[number], number]
    return places


def _common_length(loops: np.ndarray, weights: np.ndarray, slack: np.ndarray) -> float | None:
    """The greatest length of which nearly all the loops are multiples."""
    closed = loops > 3 * slack
    loops, weights, slack = loops[closed], weights[closed] / weights[closed].sum(), slack[closed]
    scored = []
    for length in np.unique(np.round(loops[:, None] / (1, 2, 3))):
        for reach in (3, 1.5):
            turns = np.round(loops / length)
            fits = weights * (np.abs(loops - turns * length) < reach * slack) * (turns > 0)
            length = (fits @ (turns * loops)) / (fits @ turns**2) if fits.any() else length
        chance = float(weights @ (3 * slack)) / length
        if chance < 0.8:
            scored.append((float(length), (fits.sum() - chance) / (1 - chance)))
    best = max((score for _, score in scored), default=0)
    near = [entry for entry in scored if entry[1] >= max(best - 0.1, LEAST_AGREEMENT)]
    longest = max((length for length, _ in near), default=0)
    return max((entry for entry in near if entry[0] > 0.9 * longest), key=lambda entry: entry[1])[0] if near else None
