"""Fits the visibility classifier to labelled bands, and cross-validates it as the paper's Table 1 does."""

from pathlib import Path
from typing import Any

import numpy as np

from strikeoff_edge.bands.visibility import FEATURES, Visibility
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.lists import Row, read_rows

MEASURES = ("accuracy", "precision", "specificity", "sensitivity")
MAX_LABELS = 50_000
_LEAST_OF_EACH = 5
_RIDGE = 0.01  # keeps the weights finite when the labels separate perfectly
_VERDICTS = {
    **dict.fromkeys(("1", "yes", "y", "true", "visible"), True),
    **dict.fromkeys(("0", "no", "n", "false", "invisible"), False),
}


def read_labels(path: str | Path) -> tuple[np.ndarray, np.ndarray]:
    """Features and verdicts from a CSV file. Rows whose `visible` is blank are not labelled yet, and are left out."""
    rows = [row for row in read_rows(path, (*FEATURES, "visible")) if row["visible"]]
    if len(rows) > MAX_LABELS:
        raise InputError(f"{path}: {len(rows)} labels, and the limit is {MAX_LABELS}")
    features = np.array([[_feature(row, name) for name in FEATURES] for row in rows])
    for row in rows:
        if row["visible"].casefold() not in _VERDICTS:
            raise row.error(f"visible must be yes or no, not {row['visible'][:40]!r}")
    visible = np.array([_VERDICTS[row["visible"].casefold()] for row in rows], bool)
    if min(visible.sum(), (~visible).sum()) < _LEAST_OF_EACH:
        counts = f"{visible.sum()} visible and {(~visible).sum()} invisible bands"
        raise InputError(f"{path}: {counts}; label at least {_LEAST_OF_EACH} of each")
    return features, visible


def _feature(row: Row, name: str) -> float:
    value = row.number(name, "mm" if name.endswith("_mm") else "")
    if not 0 <= value < 1000:
        raise row.error(f"{name} must be from 0 to 1000, not {value:g}")
    return value


def fit_visibility(features: np.ndarray, visible: np.ndarray, labels: str) -> Visibility:
    """Maximum likelihood by Newton's method, on standardised features."""
    mean, scale = features.mean(0), features.std(0) + 1e-9
    design = np.column_stack([np.ones(len(features)), (features - mean) / scale])
    weights = np.zeros(design.shape[1])
    for _ in range(100):
        chance = 0.5 + 0.5 * np.tanh(design @ weights / 2)
        curvature = (design.T * (chance * (1 - chance))) @ design + _RIDGE * np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (visible - chance) - _RIDGE * weights)
        weights += step / max(np.abs(step).max() / 3, 1)
        if np.abs(step).max() < 1e-8:
            break
    slopes = weights[1:] / scale
    return Visibility(float(weights[0] - slopes @ mean), tuple(slopes.tolist()), labels)


def cross_validate(features: np.ndarray, visible: np.ndarray, folds: int, seed: int = 0) -> list[dict[str, Any]]:
    """A row of counts and measures for each fold. A measure with nothing to count is None."""
    if folds > len(visible):
        raise InputError(f"{folds} folds need at least as many labels, and there are {len(visible)}")
    table = []
    for number, held in enumerate(np.array_split(np.random.default_rng(seed).permutation(len(visible)), folds), 1):
        model = fit_visibility(np.delete(features, held, 0), np.delete(visible, held), "")
        said = features[held] @ model.weights + model.intercept >= 0
        tn, fp, fn, tp = np.bincount(2 * visible[held] + said, minlength=4).tolist()
        shares = ((tp + tn, len(held)), (tp, tp + fp), (tn, tn + fp), (tp, tp + fn))
        measures = {name: part / whole if whole else None for name, (part, whole) in zip(MEASURES, shares, strict=True)}
        table.append({"fold": number, "fn": fn, "fp": fp, "tn": tn, "tp": tp, "total": len(held), **measures})
    return table


def average(table: list[dict[str, Any]]) -> dict[str, float | None]:
    known = {name: [row[name] for row in table if row[name] is not None] for name in MEASURES}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}
