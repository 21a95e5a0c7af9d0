from contextlib import ExitStack, closing

import pytest

from store.conftest import records as records
from tools import needs
from web.stage import RunningHost, ScriptedUnit, Visitor


@pytest.fixture
def visitor(records):
    return Visitor(records.path)


@pytest.fixture
def host(tmp_path):
    with closing(RunningHost(tmp_path / "mill.db")) as running:
        yield running


@pytest.fixture
def start_unit(host, tmp_path):
    with ExitStack() as units:
        yield lambda name="range-1", **run: units.enter_context(
            closing(ScriptedUnit(host.link, tmp_path / f"spool-{name}", name, **run))
        )


@pytest.fixture(scope="module")
def browser():
    chromium = needs("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=chromium)) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A wall screen. The test fails on any console error but those whose text it lists in `page.allowed_errors`."""
    with closing(browser.new_context(viewport={"width": 1920, "height": 1080})) as context:
        page, errors = context.new_page(), []
        page.allowed_errors = []
        page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
        found = [error for error in errors if not any(allowed in error for allowed in page.allowed_errors)]
    assert found == []
