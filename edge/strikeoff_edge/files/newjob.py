"""Writes a job file."""

import json
from collections.abc import Mapping, Sequence


def _lines(values: Mapping[str, object]) -> str:
    # JSON's strings, numbers and booleans are also TOML's.
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items() if value)


def format_job(
    name: str,
    circumference_mm: float,
    mm_per_pixel: float,
    frame_advance_mm: float | None,
    screens: Sequence[Mapping[str, object]],
) -> str:
    return "\n".join(
        [
            _lines({"name": name, "circumference_mm": circumference_mm}),
            "[camera]\n" + _lines({"mm_per_pixel": mm_per_pixel, "frame_advance_mm": frame_advance_mm}),
            *("[[screen]]\n" + _lines(screen) for screen in screens),
        ]
    )
