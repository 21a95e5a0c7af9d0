"""The host's side of a change of job, over the real link. Units are scripted, and so is what teaching finds."""

import secrets
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest

from link.processes import column, eventually, live
from store.recording import SCREENS, run_event
from strikeoff_edge.errors import InputError
from strikeoff_host.jobs import changeover
from strikeoff_host.jobs.progress import BUSY, Progress, Request
from strikeoff_host.queries import library
from strikeoff_host.queries.filters import open_scope
from strikeoff_host.web.ranges import resume_changeovers
from web.stage import ScriptedUnit, Visitor, jpeg

RANGE = "range=Range+1"
BLUE, NEARLY_BLUE, GREEN = "#4070c0", "#4273c2", "#40a070"


class Mill:
    """Two units whose cameras see `colour`. A unit named in `refusing` will not change job."""

    def __init__(self, host, units):
        self.db, self.units, self.visitor = host.db, units, Visitor(host.db)
        self.colour, self.warnings, self.tilt_deg, self.refusing, self.failure = BLUE, [], 0.0, set(), None
        for name, unit in units.items():
            unit.link.reply = self._answering(name, unit, unit.link.reply)
        eventually(lambda: all(live(self.db, name).get("health") for name in units) and "Range 1" in self.board())
        assert self.visitor.post("/jobs", name="Fern", circumference_mm="640").status_code == 200

    def _answering(self, name, unit, reply):
        def answer(command, _):
            if command.body["command"] == "change_job":
                if name in self.refusing:
                    return reply(command, error="the disk is full")
                taught, colourway, run = command.path.read_text(), command.body["colourway"], secrets.token_hex(4)
                unit.health |= {"job": "Fern", "colourway": colourway, "run": run, "taught": taught}
                unit.link.send_event(run_event(run, "Fern", colourway=colourway, taught=taught))
            return reply(command, {"mm_per_pixel": 0.4})

        return answer

    def teach(self, task, request, own, cancelled):
        if self.failure:
            raise InputError(self.failure)
        name = secrets.token_hex(4)
        Path(request["folder"], "taught.job").write_text(name)
        Path(request["folder"], "fit.jpg").write_bytes(jpeg())
        view = {"shape": [544, 728], "mm_per_pixel": 0.4, "tilt_deg": self.tilt_deg}
        return {"name": name, "names": ["sea"], "swatches": [self.colour], "warnings": self.warnings, "view": view}

    def board(self):
        return unescape(self.visitor.get(f"/live?{RANGE}").json["html"])

    def current(self):
        return self.visitor.client.application.extensions["changeovers"][0]["Range 1"]

    def settled(self):
        eventually(lambda: self.current().stage not in BUSY)
        return self.current().stage

    def order(self, colourway="Sea"):
        (job_id,) = column(self.db, "SELECT job_id FROM designs")
        answer = self.visitor.post(f"/range/start/{job_id}?{RANGE}", mode="run", colourway=colourway)
        assert answer.status_code == 200, answer.json
        return self.settled()

    def press(self, action, **fields):
        return self.visitor.post(f"/range/{action}?{RANGE}&key={self.current().key}", **fields)

    def restart_dashboard(self):
        self.visitor = Visitor(self.db)
        resume_changeovers(self.visitor.client.application)

    def jobs(self):
        return [unit.health.get("taught") for unit in self.units.values()]


@pytest.fixture
def mill(host, tmp_path, monkeypatch):
    with (
        closing(ScriptedUnit(host.link, tmp_path / "a", "left", range="Range 1", screens=SCREENS)) as left,
        closing(ScriptedUnit(host.link, tmp_path / "b", "right", range="Range 1", screens=SCREENS)) as right,
    ):
        eventually(lambda: column(host.db, "SELECT count(*) FROM runs") == [2])
        mill = Mill(host, {"left": left, "right": right})
        monkeypatch.setattr(changeover, "run_worker", mill.teach)
        yield mill


def test_a_repeat_order_is_held_to_the_shade_that_was_approved(mill):
    assert mill.order("Sea") == "done"
    approved = mill.jobs()
    mill.colour = GREEN
    assert mill.order("Moss") == "done" and not set(mill.jobs()) & set(approved)

    # A colourway that these units know is taken up with no teaching at all.
    mill.failure = "nothing should be taught"
    eventually(lambda: "Fern · Moss" in mill.board())
    mill.visitor.post(f"/range/approve?{RANGE}", colourway="SEA")
    assert mill.settled() == "done" and mill.jobs() == approved

    mill.colour, mill.failure = NEARLY_BLUE, None
    assert mill.order(" sea ") == "done" and mill.jobs() == approved
    assert column(mill.db, "SELECT count(*) FROM standards") == [2]

    mill.colour = GREEN
    assert mill.order("Sea") == "review"
    eventually(lambda: "Off the approved shade: sea" in mill.board())
    assert "Replace the approved shade" in mill.visitor.get(f"/range/review?{RANGE}").text
    assert mill.press("review", keep="").status_code == 200
    assert mill.settled() == "done" and mill.jobs() == approved

    # A camera that was moved needs a new job, and the approved shade does not creep with it.
    mill.colour, mill.tilt_deg = NEARLY_BLUE, 2.0
    assert mill.order("Sea") == "done" and not set(mill.jobs()) & set(approved)
    assert BLUE in column(mill.db, "SELECT shade FROM standards")[-1]

    mill.colour = GREEN
    assert mill.order("Sea") == "review" and mill.press("review").status_code == 200
    assert mill.settled() == "done" and GREEN in column(mill.db, "SELECT shade FROM standards")[-1]
    assert mill.visitor.get("/jobs/standards/1/fit.jpg?unit=left").mimetype == "image/jpeg"


def test_trouble_changes_no_unit_or_is_shown_until_all_have_changed(mill):
    mill.failure = "the separations do not match"
    assert mill.order() == "failed" and mill.jobs() == [None, None]
    eventually(lambda: mill.failure in mill.board())

    mill.failure, mill.warnings = None, ["The good frames show a fault (stick-in)"]
    assert mill.order() == "review" and mill.warnings[0] in mill.visitor.get(f"/range/review?{RANGE}").text
    assert mill.press("cancel").status_code == 200
    assert column(mill.db, "SELECT id FROM standards") == [] and mill.jobs() == [None, None]

    mill.warnings, mill.refusing = [], {"right"}
    assert mill.order() == "failed"
    eventually(lambda: "right: the disk is full. Only left changed job" in mill.board())
    mill.refusing = set()
    assert mill.press("retry").status_code == 200
    assert mill.settled() == "done" and all(mill.jobs())

    mill.units["right"].health["colourway"] = "Moss"
    eventually(lambda: "The units disagree" in mill.board())
    mill.units["right"].close()
    eventually(lambda: "Unit silent" in mill.board())
    assert "right cannot be reached" in mill.visitor.post(f"/range/approve?{RANGE}").json["error"]


def test_a_review_and_a_job_half_sent_outlast_a_restart(mill):
    assert mill.order() == "done"
    approved, mill.colour = mill.jobs(), GREEN
    assert mill.order() == "review"
    mill.restart_dashboard()
    assert "Off the approved shade: sea" in mill.board()
    assert mill.visitor.get(f"/range/review/fit.jpg?{RANGE}&key={mill.current().key}&unit=left").status_code == 200

    mill.refusing, mill.failure = {"right"}, "nothing should be taught"
    assert mill.press("review").status_code == 200 and mill.settled() == "failed"
    left_run = mill.units["left"].health["run"]
    mill.restart_dashboard()
    assert "Only left changed job" in mill.board() and "Send again" in mill.board()
    mill.refusing = set()
    assert mill.press("retry").status_code == 200 and mill.settled() == "done"
    assert not set(mill.jobs()) & set(approved) and mill.units["left"].health["run"] == left_run
    assert not list(mill.current().folder.parent.iterdir())


def test_teaching_that_was_cut_short_long_ago_waits_for_a_person(mill, monkeypatch):
    with open_scope(mill.db) as scope:
        request = Request("Range 1", ("left", "right"), library.design_called(scope, "Fern"), "Sea", "run", "asha")
    cut_short = Progress(mill.db, request, stage="teaching")
    cut_short.note_asked()
    cut_short.save()
    (mill.db.parent / "mill.db-host/teaching/damaged.json").write_text("{")
    monkeypatch.setattr(changeover, "RESUME_WITHIN_S", 0)
    mill.restart_dashboard()
    assert "The host was restarted" in mill.board() and "Try again" in mill.board() and mill.jobs() == [None, None]
    assert mill.press("retry").status_code == 200 and mill.settled() == "done" and all(mill.jobs())
    assert not list(mill.current().folder.parent.iterdir())
