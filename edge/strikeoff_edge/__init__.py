"""The pixel side of the unit: teaching, inspection and bands, on CPython."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from strikeoff_edge.inspection.inspector import Inspector
    from strikeoff_edge.job import load_job
    from strikeoff_edge.settings import Settings

__all__ = ["Inspector", "Settings", "load_job"]
_HOMES = {"Inspector": "inspection.inspector", "Settings": "settings", "load_job": "job"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which need no pixels start without NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
