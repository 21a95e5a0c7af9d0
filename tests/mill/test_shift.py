"""A shift in Chromium, on the simulated range with two real units, the real link and the real host."""

import pytest

from link.processes import column, eventually
from mill.shift import UNITS, untaught_range

TEACHING = {"timeout": 300_000}


class Shift:
    """`look` is called with a name at each page worth a picture."""

    def __init__(self, page, press, look=lambda name: None):
        from playwright.sync_api import expect

        self.page, self.press, self.look, self.expect = page, press, look, expect
        self.now = page.locator("#now")
        page.set_default_timeout(60_000)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def fill(self, **fields):
        for label, text in fields.items():
            self.page.get_by_label(label.replace("_", " ")).first.fill(text)

    def open_desk(self):
        self.page.goto(f"{self.press.url}/")
        self.page.get_by_role("link", name="Job and roll").click()

    def mount(self):
        for unit in UNITS:
            self.page.goto(f"{self.press.url}/mount?unit={unit}")
            self.expect(self.page.locator("#focus")).to_be_visible()
            self.fill(Width_of_the_view="293", Watches_the_range="Range 1")
            self.click("Save mount")
            self.expect(self.page.get_by_text("Mount saved")).to_be_visible()

    def measure_the_range(self):
        self.open_desk()
        self.fill(Apart="0", Last_to_camera="900")
        self.click("Save distances")
        self.expect(self.page.get_by_text("Distances saved")).to_be_visible()

    def upload(self):
        self.page.get_by_role("link", name="Jobs").first.click()
        self.fill(Name_of_the_design="Meadow")
        self.page.locator("[name=separations]").set_input_files(self.press.separations)
        self.look("jobs")
        self.click("Upload")
        self.expect(self.page.locator(".films img")).to_have_count(6, **TEACHING)

    def start_setup(self):
        self.fill(Colourway="Sky")
        for station, field in zip((1, 2, 4, 5, 6, 8), self.page.locator("[name=station]").all(), strict=True):
            field.fill(str(station))
        self.look("design")
        self.click("Start set-up")
        self.expect(self.now).to_contain_text("Setting up Meadow, Sky")
        self.look("learning")
        self.expect(self.now).to_contain_text("of 6 in register", **TEACHING)

    def follow_the_arrows(self):
        tiles = self.page.locator(".station")
        for _ in range(4):
            self.expect(self.page.locator(".station:is(.waiting, .unseen)")).to_have_count(0, **TEACHING)
            self.press.run_on(1)
            self.look("arrows")
            arrows = tiles.evaluate_all("all => all.map(tile => !tile.matches('.ok') && tile.innerText)")
            if not any(arrows):
                return
            for screen, shown in enumerate(arrows, 1):
                if shown:
                    tiles.nth(screen - 1).get_by_role("button", name="Corrected").dispatch_event("click")
                    self.press.follow(screen, shown)
            self.expect(self.page.locator(".station.waiting").first).to_contain_text("Wait")
            self.look("waiting")
        pytest.fail("The arrows did not bring the screens into register")

    def approve(self):
        self.click("Approve as standard")
        self.until_running("Sky")

    def until_running(self, colourway):
        def settled():
            return all((h["colourway"], h["state"]) == (colourway, "inspecting") for h in map(self.press.health, UNITS))

        review = self.page.get_by_role("link", name="Review")
        eventually(lambda: settled() or review.count() or "Could not" in self.now.inner_text(), 300, 0.2)
        assert "Could not" not in self.now.inner_text()
        if not settled():
            review.click()
            self.look("review")
            self.click("Approve and run")
        eventually(settled, 120)

    def begin_roll(self, **labels):
        self.open_desk()
        self.fill(**labels)
        self.look("desk")
        self.click("Begin the roll")
        self.expect(self.page.get_by_text("New roll begun")).to_be_visible()

    def have_a_misfit(self):
        self.press.do("cause", key="misfit", screen=3)
        self.expect(self.now).to_contain_text("Station 4 (poppy)", **TEACHING)
        eventually(lambda: all(self.press.health(unit)["alarm"]["horn"] for unit in UNITS))
        eventually(lambda: len(column(self.press.db, "SELECT id FROM defects WHERE kind = 'misfit'")) == 2)
        self.look("misfit")
        self.click("Acknowledge")
        eventually(lambda: not any(self.press.health(unit)["alarm"]["horn"] for unit in UNITS))
        self.press.do("cure", key="misfit")
        self.expect(self.now).to_contain_text("Printing well", **TEACHING)

    def change_colourway(self, name):
        self.press.do("colourway", name=name)
        self.expect(self.page.locator("#board").get_by_text("colourway or base cloth")).to_have_count(1, **TEACHING)
        self.look("wrong-job")
        self.open_desk()
        self.fill(Name_of_the_colourway=name)
        self.click("Change colourway")
        self.expect(self.now).to_contain_text(name)
        self.until_running(name)

    def find_report(self, order):
        self.page.get_by_role("link", name="Rolls").first.click()
        self.expect(self.page.locator(".rolls tbody tr")).to_have_count(2)
        self.look("rolls")
        self.page.get_by_label("Number, order").fill(order)
        self.page.keyboard.press("Enter")
        self.expect(self.page.locator(".rolls tbody tr")).to_have_count(1)
        self.page.locator(".rolls .row-link").click()
        self.expect(self.page.locator("#grade")).to_contain_text("inspected")
        self.look("report")


def test_a_shift_from_upload_to_a_rolls_report(page, tmp_path):
    with untaught_range(tmp_path) as press:
        shift = Shift(page, press)
        press.do("scatter")
        shift.mount()
        shift.measure_the_range()
        shift.upload()
        shift.start_setup()
        shift.follow_the_arrows()
        assert column(press.db, "SELECT count(*) FROM defects") == [0]
        shift.approve()
        shift.begin_roll(Roll_number="17", Order="SO-4471", Customer="Müller & Söhne", Lot="L9")
        shift.have_a_misfit()
        shift.change_colourway("Colourway 2")
        shift.begin_roll(Roll_number="18", Order="SO-4502")
        shift.find_report("so-4471")

        shift.expect(page.locator("h1")).to_contain_text("Roll 17")
        shift.expect(page.locator("#faults tr", has_text="Misfit")).to_have_count(1)
        shift.expect(page.locator("#faults tr", has_text="Misfit")).to_contain_text("Station 4 · poppy")
        shift.expect(page.locator("#in-force")).to_contain_text("Standard 1, approved")
        shift.expect(page.locator("#in-force")).to_contain_text("Standard 2, approved")
        shift.expect(page.locator("#gaps")).to_contain_text("Set-up waste")
        assert column(press.db, "SELECT name FROM colourways ORDER BY id") == ["Sky", "Colourway 2"]
        page.goto("about:blank")
