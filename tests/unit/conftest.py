import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory

from strikeoff_edge.sources.simulator import Mount, small_range


@pytest.fixture
def pins(monkeypatch):
    """The mock pin of a GPIO number."""
    with MockFactory() as factory:
        monkeypatch.setattr(gpiozero.Device, "pin_factory", factory)
        yield factory.pin


@pytest.fixture(scope="session")
def cloth():
    """One revolution of evenly lit print, 400 rows by 320 columns at 0.4 mm."""
    return small_range(mount=Mount(columns=320, rows=400, scale=1, tilt_deg=0, vignetting=0)).frame()
