"""One small design, taught once. Its screens turn every 320 mm, so a revolution is three frames."""

import pytest

from printing import Watcher, teach_on
from strikeoff_edge.sources.simulator import Mount, Range, make_design


@pytest.fixture(scope="session")
def design():
    return make_design("scatter", seed=3, screens=5, circumference_mm=320, repeats=2)


@pytest.fixture(scope="session")
def new_range(design):
    return lambda seed=1, **options: Range(design, Mount(columns=480, rows=360), seed=seed, **options)


@pytest.fixture(scope="session")
def job(new_range):
    return teach_on(new_range(seed=0))


@pytest.fixture
def watcher(job, new_range):
    return Watcher(job, new_range())
