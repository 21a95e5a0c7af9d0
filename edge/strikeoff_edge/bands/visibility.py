"""The visibility classifier: logistic regression on a peak's height, least sharpness and width."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from strikeoff_edge.bands.peaks import Peak
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.typed import read_toml

FEATURES = ("delta_e", "sharpness_mm", "width_mm")
SHIPPED_WEIGHTS = Path(__file__).with_name("visibility.toml")
_VERSION = 1


@dataclass(frozen=True)
class Visibility:
    intercept: float
    weights: tuple[float, ...]  # in the order of FEATURES
    labels: str  # what it was fitted to

    def probability(self, peak: Peak) -> float:
        score = self.intercept + sum(w * getattr(peak, name) for w, name in zip(self.weights, FEATURES, strict=True))
        return 0.5 + 0.5 * math.tanh(score / 2)

    def to_toml(self) -> str:
        lines = [f"version = {_VERSION}", f"labels = {json.dumps(self.labels, ensure_ascii=False)}"]
        terms = zip(("intercept", *FEATURES), (self.intercept, *self.weights), strict=True)
        return "\n".join([*lines, *(f"{name} = {weight:.4f}" for name, weight in terms), ""])


def load_visibility(path: str | Path | None = None) -> Visibility:
    """The weights in this file, or the shipped ones."""
    table = read_toml(path or SHIPPED_WEIGHTS, ("version", "labels", "intercept", *FEATURES))
    if table.integer("version") != _VERSION:
        raise InputError(f"{path}: weights of another version; fit them again with `strikeoff visibility fit`")
    return Visibility(table.number("intercept"), tuple(map(table.number, FEATURES)), table.text("labels", "unknown"))
