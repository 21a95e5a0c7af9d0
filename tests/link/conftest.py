import contextlib

import pytest

from link import simulation


@pytest.fixture
def db(tmp_path):
    return tmp_path / "mill.db"


@pytest.fixture
def host(db):
    """A host for simulated lines."""
    with contextlib.closing(simulation.Host(db)) as host:
        yield host
