from contextlib import closing

import pytest

from store.recording import Recorder


@pytest.fixture
def records(tmp_path):
    """A database with no daemon, filled by applying events."""
    with closing(Recorder(tmp_path / "mill.db")) as recorder:
        yield recorder
