"""The result that `bands` and `interval` share: repeats, suspect parts, bands, and a verdict in words."""

import math
from collections.abc import Sequence
from typing import Any

from strikeoff_edge.bands.estimate import Estimate
from strikeoff_edge.bands.machine import Roller, describe_match, rank_rollers

Report = dict[str, Any]


def build_report(
    bands: list[Report], estimates: list[Estimate], number: int, rollers: Sequence[Roller], method: str
) -> Report:
    """The result for the `number`th of the pages or lists behind these estimates. `bands` are its own."""
    listed = [{**band, "periodic": False, "synthetic": False, "repeat": None} for band in bands]
    repeats = []
    for rank, estimate in enumerate(estimates):
        for member in estimate.members[number]:
            listed[member].update(periodic=True, repeat=rank)
        listed += [
            {"position_mm": round(at, 2), "periodic": True, "synthetic": True, "repeat": rank}
            for at in estimate.synthetic_mm[number]
        ]
        repeats.append(_describe_repeat(estimate, rollers))
    first = repeats[0] if repeats else {}
    return {
        "interval_mm": first.get("interval_mm"),
        "uncertainty_mm": first.get("uncertainty_mm"),
        "components": first.get("components", []),
        "method": method,
        "repeats": repeats,
        "message": _verdict(len(bands), repeats, bool(rollers), method),
        "bands": sorted(listed, key=lambda band: band["position_mm"]),
    }


def _describe_repeat(estimate: Estimate, rollers: Sequence[Roller]) -> Report:
    uncertainty_mm = estimate.uncertainty_mm
    return {
        "interval_mm": round(estimate.interval_mm, 2),
        "uncertainty_mm": uncertainty_mm and math.ceil(100 * uncertainty_mm) / 100,
        "bands": sum(map(len, estimate.members)),
        "missing": sum(map(len, estimate.synthetic_mm)),
        "pages": sum(map(bool, estimate.members)),
        "log_odds": estimate.log_odds and round(estimate.log_odds, 1),
        "fitting_error": estimate.fitting_error and round(estimate.fitting_error, 4),
        "components": rank_rollers(rollers, estimate.interval_mm, uncertainty_mm or 0),
    }


def _verdict(count: int, repeats: list[Report], have_rollers: bool, method: str) -> str:
    if not repeats:
        if count < 3:
            return ("No bands.", "One band", "Two bands")[count] + (": a repeat needs at least three." if count else "")
        return f"{count} bands, " + ("with no repeat better than chance." if method == "auto" else "with no repeat.")
    sentences = []
    for repeat in repeats:
        within = f" ± {repeat['uncertainty_mm']:g}" if repeat["uncertainty_mm"] else ""
        pooled = f", pooled from {repeat['pages']} files or pages" if repeat["pages"] > 1 else ""
        missing = f", with {repeat['missing']} missing" if repeat["missing"] else ""
        sentences.append(f"{repeat['bands']} bands repeat every {repeat['interval_mm']:g}{within} mm{missing}{pooled}.")
        if repeat["log_odds"] is not None and repeat["log_odds"] < 3:
            sentences.append("The evidence is thin: pool more pages to confirm it.")
        if have_rollers:
            sentences.append(describe_match(repeat["components"]))
    return " ".join(sentences)
