"""What a comparison reports."""

from typing import Any, NamedTuple

Box = tuple[int, int, int, int]


class Defect(NamedTuple):
    kind: str
    box: Box  # on the suspect photo, ends excluded
    confidence: float
    colour: str | None = None  # the colour to blame; None for faults of the cloth
    swatch: str | None = None
    offset_px: tuple[float, float] | None = None  # of a misfit: where the colour prints minus where it should
    parts: tuple[Box, ...] = ()  # where a misfit shows most

    def report(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "box": list(self.box),
            "confidence": round(self.confidence, 2),
            "colour": self.colour,
            "swatch": self.swatch,
            "offset_px": self.offset_px and [round(part, 1) for part in self.offset_px],
        }


class Comparison(NamedTuple):
    matched: bool
    inspected_share: float  # of the suspect's area
    defects: list[Defect]  # the surest first

    def report(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        return {
            "matched": self.matched,
            "inspected_share": round(self.inspected_share, 2),
            "defects": [defect.report() for defect in self.defects],
        }


def sureness(evidence: float, threshold: float) -> float:
    """0.5 for evidence just worth reporting, and nearer 1 the stronger it is. A ranking, not a probability."""
    return max(0.5, 0.99 - 0.49 * threshold / evidence)


def enclosing(boxes: list[Box]) -> Box:
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def gap_px(first: Box, second: Box) -> int:
    """The distance between two boxes; negative when they overlap."""
    return max(first[0] - second[2], second[0] - first[2], first[1] - second[3], second[1] - first[3])
