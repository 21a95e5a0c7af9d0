import gpiozero
import pytest
from gpiozero.pins.mock import MockFactory

from link.processes import host_thread
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.job import save_job
from strikeoff_edge.sources.simulator import Mount, small_range, write_job
from strikeoff_edge.teach.teaching import teach
from unit.mounted import Mounted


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


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """The file of the job taught on `small_range()`."""
    folder, line = tmp_path_factory.mktemp("job"), small_range()
    save_job(teach(read_job_file(write_job(line, folder)), line.frames(8)), folder / "small.job")
    return folder / "small.job"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "mill.db"


@pytest.fixture
def url(db):
    """The link of a running host."""
    with host_thread(db) as host:
        yield host.link_urls[0]


@pytest.fixture
def mounted(db, url, pins):
    unit = Mounted(db, url, pins)
    yield unit
    unit.stop()
