"""Invented defects and bands for the demo's history, in the shape that a unit reports them."""

import random
from typing import Any

import numpy as np

from strikeoff_edge.encoding import encode
from strikeoff_edge.sources.simulator import Design, Mount, Range
from strikeoff_edge.sources.simulator.faults import LINES, RECURRING_SPOTS, SINGLE_MARKS
from strikeoff_firmware.diagnosis.remedies import KINDS, Adviser

PICTURE = Mount(columns=128, rows=128, vignetting=0)
PROFILE_SAMPLES = 400


def defect(
    rng: random.Random, kind: str, screen: int | None, names: list[str], start_mm: float, width_mm: float
) -> dict[str, Any]:
    """A defect that has been put right."""
    category, confidence = KINDS[kind][0], round(rng.uniform(0.88, 0.99), 2)
    screens = len(names)
    spoiled_mm = 0 if kind in SINGLE_MARKS else min(150_000, rng.lognormvariate(9.4, 0.7))
    is_local = kind in (*LINES, *RECURRING_SPOTS, *SINGLE_MARKS) and kind != "seam"
    found: dict[str, Any] = {
        "type": "defect",
        "state": "cleared",
        "kind": kind,
        "category": category,
        "screen": screen,
        "station": screen,
        "screen_name": names[screen - 1] if screen else None,
        "confidence": confidence,
        "start_mm": round(start_mm, 1),
        "end_mm": round(start_mm + spoiled_mm, 1),
        "x_mm": round(rng.uniform(0.05, 0.95) * width_mm, 1) if is_local else None,
        "offset_mm": None,
        "diagonal_mm": None,
        "shade": None,
        "reasons": ["Invented for the demo's history"],
    }
    if kind == "misfit":
        found["offset_mm"] = [round(rng.gauss(0, 0.4), 2), round(rng.choice((-1, 1)) * rng.uniform(0.5, 1.6), 2)]
    elif kind == "off_shade":
        found |= {"delta_e": round(rng.uniform(3.2, 7), 1), "shade": "lighter"}
    if screen:
        blame = [confidence if each == screen - 1 else (1 - confidence) / (screens - 1) for each in range(screens)]
        found["hypotheses"] = {each: blame if each == category else [1 / screens] * screens for each in ("I", "II")}
    return found | {"remedy": Adviser(names, True, {}).remedy(found)}


def picture(design: Design, found: dict[str, Any]) -> bytes:
    """The same cloth without and with the fault, as a JPEG."""
    good, bad = Range(design, PICTURE, seed=found["id"]), Range(design, PICTURE, seed=found["id"])
    details = {"offset_mm": tuple(found["offset_mm"])} if found["offset_mm"] else {}
    fault = bad.start(found["kind"], found["screen"], **details)
    if fault.start_mm:
        good.position_mm = bad.position_mm = fault.start_mm - PICTURE.view_mm[1] / 2
    return encode(np.hstack([good.frame(), bad.frame()]), ".jpg", 85)


def bands(rng: random.Random, interval_mm: float, strength: float, start_mm: float, length_mm: float) -> dict[str, Any]:
    """A stretch with a roller's bands, one of them missing, and one stray band. With no strength, only the stray."""
    slots_mm = np.arange(start_mm + 0.4 * interval_mm, start_mm + length_mm, interval_mm)
    listed: list[dict[str, Any]] = [
        {
            "position_mm": round(float(slot_mm) + rng.gauss(0, 0.3), 1),
            "delta_e": None if slot == 3 else round(-strength * rng.uniform(0.8, 1.2), 2),
            "periodic": True,
            "synthetic": slot == 3,
        }
        for slot, slot_mm in enumerate(slots_mm)
        if strength
    ]
    stray_mm = round(start_mm + 1.85 * interval_mm, 1)
    listed.append({"position_mm": stray_mm, "delta_e": 1.1, "periodic": False, "synthetic": False})
    along_mm, step_mm = np.linspace(start_mm, start_mm + length_mm, PROFILE_SAMPLES, retstep=True)
    profile = np.array([rng.gauss(0, 0.12) for _ in along_mm])
    for band in listed:
        profile += (band["delta_e"] or 0) * np.exp(-(((along_mm - band["position_mm"]) / (0.05 * interval_mm)) ** 2))
    return {
        "interval_mm": round(interval_mm + rng.gauss(0, 0.1), 1) if strength else None,
        "uncertainty_mm": 0.2 if strength else None,
        "bands": sorted(listed, key=lambda band: band["position_mm"]),
        "profile": {"start_mm": start_mm, "step_mm": float(step_mm), "delta_e": profile.round(2).tolist()},
    }
