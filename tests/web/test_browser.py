"""The dashboard in real Chromium, on a real host, with units on the real link."""

import re
import time
from contextlib import closing

import pytest

from link.processes import eventually
from store.recording import MISFIT, SCREENS, bands_event, defect_event, progress_event, run_event
from strikeoff_host import client
from strikeoff_host.web.passwords import hash_password
from web.stage import RunningHost, banded_page, jpeg

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_fault_appears_without_a_reload_and_is_acknowledged_and_corrected(page, host, start_unit):
    unit = start_unit()
    page.goto(host.url)
    now = page.locator("#now")
    expect(now).to_contain_text("Printing well")
    page.evaluate("window.neverReloaded = true")

    unit.health["screens"][2] |= {"state": "fault", "offset_mm": MISFIT["offset_mm"]}
    unit.link.send_event(defect_event())
    expect(now).to_contain_text(MISFIT["remedy"])
    wall = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.get_by_role("button", name="Acknowledge").bounding_box()["width"] > 120
    page.set_viewport_size(wall)
    unit.link.send_picture("r1", 1, jpeg())
    expect(page.locator("[data-station='3']")).to_contain_text(
        re.compile(r"1.2advance\s+0.45to operator.*Misfit", re.S)
    )
    expect(now.locator("img")).to_have_js_property("naturalWidth", 256)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    page.get_by_role("button", name="Acknowledge").click()
    expect(now).to_contain_text("acknowledged")
    assert eventually(lambda: unit.commands) == [{"command": "acknowledge", "run": "r1", "id": 1, "by": "local"}]
    assert page.evaluate("window.neverReloaded")

    now.get_by_role("link", name="Details").click()
    expect(page.locator(".odds")).to_be_hidden()
    page.get_by_text("Why the machine says so").click()
    expect(page.locator(".odds .blamed")).to_contain_text(re.compile(r"poppy\s+97.%\s+40.%"))
    page.get_by_text("Correct the diagnosis").click()
    page.get_by_label("It really is").select_option("smear")
    page.get_by_label("On screen").select_option("2")
    page.get_by_role("button", name="Save correction").click()
    expect(page.locator("#verdict")).to_contain_text(
        re.compile("Misfit, station 3.*Corrected to smear, station 2", re.S)
    )

    page.goto(host.url)
    unit.health["screens"][2] |= {"state": "ok", "offset_mm": [0, 0]}
    unit.link.send_event(defect_event(state="cleared"))
    expect(now).to_contain_text("Printing well")


def test_a_stalled_camera_a_silent_unit_and_a_lost_host_never_look_like_good_cloth(page, host, start_unit):
    unit = start_unit()
    page.goto(host.url)
    board = page.locator("#board")
    expect(board.get_by_text("Good")).to_have_count(6)

    unit.health["state"] = "camera_stall"
    expect(page.locator("#now.blind")).to_contain_text("Camera stalled")
    expect(board).not_to_contain_text("Good")
    unit.health["state"] = "inspecting"
    expect(board).to_contain_text("Printing well")

    unit.mute = True
    expect(page.locator("#now.blind")).to_contain_text("Unit silent")
    expect(board.get_by_text("Not seen")).to_have_count(6)
    expect(board.locator("img")).to_have_count(0)
    unit.mute = False
    expect(board).to_contain_text("Printing well")

    page.allowed_errors.append("net::ERR_")
    host.close()
    expect(page.get_by_text("No contact with the host")).to_be_visible()
    expect(board).to_be_hidden()


def test_a_page_is_uploaded_diagnosed_and_compared(page, host, tmp_path):
    def upload(name):
        page.goto(f"{host.url}/bands")
        page.get_by_label("Scan of a flat tone").set_input_files(tmp_path / name)
        page.get_by_label("Printer").fill("Büro <laser>")
        page.get_by_role("button", name="Diagnose").click()

    banded_page(33.7).save(tmp_path / "before.png")
    banded_page().save(tmp_path / "after.png", dpi=(150, 150))
    page.allowed_errors.append("status of 400")
    upload("before.png")
    expect(page.get_by_role("alert")).to_contain_text("before.png: the scan does not say its resolution")
    page.get_by_label("dpi").fill("150")
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator("h1")).to_have_text("Bands every 33.7 mm")
    expect(page.locator(".profile .band.periodic")).to_have_count(6)

    page.get_by_role("link", name="Büro <laser>").click()
    form = page.locator("#add-roller")
    form.get_by_label("Name").fill("developer roller")
    form.get_by_label("or printed interval").fill("33,8")
    form.get_by_role("button").click()
    page.get_by_role("link").filter(has_text="developer roller").click()
    expect(page.locator(".remedy")).to_contain_text("developer roller")
    expect(page.locator(".ruler")).to_contain_text("Match")

    upload("after.png")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".remedy")).to_contain_text("The bands every 33.7 mm no longer show")
    assert sheets_of_paper(page) == 1


def test_login(page, tmp_path):
    db = tmp_path / "mill.db"
    config = tmp_path / "host.toml"
    config.write_text('[dashboard]\nallowed_hosts = ["strikeoff.mill.test"]\n')
    with closing(RunningHost(db, "--config", str(config))) as host:
        page.goto(f"{host.url}/maintenance")
        expect(page.locator("main")).to_contain_text("strikeoff user add")

        client.submit(db, "add_user", user="Asha", role="operator", password_hash=hash_password("warp and weft"))
        page.reload()
        page.allowed_errors += ["status of 400", "status of 401"]
        page.get_by_label("Name").fill("asha")
        page.get_by_label("Password").fill("weft and warp")
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text("do not match")
        page.get_by_label("Password").fill("warp and weft")
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("h1")).to_have_text("Maintenance")
        assert page.context.cookies()[0]["expires"] == -1

        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Name").fill("asha")
        page.get_by_label("Password").fill("warp and weft")
        page.get_by_label("This is a wall display").check()
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".person")).to_contain_text("asha viewer")
        assert page.context.cookies()[0]["expires"] > time.time() + 300 * 86400

        client.submit(db, "remove_user", user="asha")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_every_page_fits_a_phone_and_the_worst_shift_fits_one_sheet(page, records):
    now_s, long_name = time.time(), "A name far longer than any column has room for " * 3
    screens = [{**SCREENS[n % 6], "screen": n + 1, "station": n + 1, "name": long_name} for n in range(24)]
    for unit in (f"range-{number}" for number in range(7)):
        records.event(run_event(job=long_name + unit, screens=screens), now_s, unit)
        records.event(progress_event(20_000), now_s, unit)
        records.event(bands_event(), now_s, unit)
        records.event({"type": "uninspected", "run": "r1", "start_mm": 0, "end_mm": 9, "reason": "dark"}, now_s, unit)
        records.write("log_work", now_s, range=unit, note=long_name)
        for number, kind in enumerate(("misfit", "smear", "missing", "scabby", "mottled", "streak"), 1):
            records.event(defect_event(number, kind=kind, screen=number, remedy=long_name), now_s, unit)
    with closing(RunningHost(records.path)) as host:
        page.set_viewport_size({"width": 360, "height": 740})
        for address in (
            *("/?range=range-1", "/", "/defects", "/defects/1", "/bands", "/bands/1", "/bands/machines/1"),
            *("/maintenance?of=screen&by=job", "/maintenance/trends", "/maintenance/work", "/settings"),
            *(
                "/settings/ranges/1",
                "/settings/site",
                "/settings/records",
                time.strftime("/handover?at=%Y-%m-%dT%H:%M:%SZ", time.gmtime(now_s)),
            ),
        ):
            assert page.goto(host.url + address).ok
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        expect(page.locator(".handover .lines li")).to_have_count(25)
        assert sheets_of_paper(page) == 1


def sheets_of_paper(page):
    import pypdfium2

    with closing(pypdfium2.PdfDocument(page.pdf(format="Letter"))) as document:
        return len(document)
