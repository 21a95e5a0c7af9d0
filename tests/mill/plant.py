"""Scripted records of a range with units side by side."""

from store.recording import MONDAY_S, defect_event, run_event

PLACES_MM = {"left": 0, "middle": 500, "right": 1000}
SETTINGS = {"misfit_mm": 0.3, "delta_e": 3, "mode": "run"}


def start_range(records, units=("left", "right"), time_s=MONDAY_S, run="r1", **changes):
    for unit in units:
        about = {"range": "Range 1", "width_mm": 520, "mount": {"web_offset_mm": PLACES_MM[unit]}, "settings": SETTINGS}
        records.event(run_event(run, **about | changes), time_s, unit)


def roll_event(at_mm=0, key="a", run="r1", **labels):
    return {"type": "roll", "run": run, "at_mm": at_mm, "roll": key, **labels}


def stain(number, at_mm, size_mm=10, x_mm=200):
    place = {"start_mm": at_mm, "end_mm": at_mm + size_mm, "x_mm": x_mm, "size_mm": [5, size_mm], "offset_mm": None}
    return defect_event(number, kind="stain", category="III", screen=None, state="cleared", **place)
