import io
import re
import time
from html import unescape

import pytest

from store.recording import DAY_S, SCREENS, bands_event, defect_event, progress_event, run_event
from strikeoff_host.queries.reports import REPORTS
from strikeoff_host.web.pages.api import MOST_EXPORTS
from web.stage import banded_page

NAME = "<b x>\"'{{7*7}}/..;--&%"


def crawl(visitor):
    """Every page that links lead to, with one example of each set of query keys."""
    pages, waiting = {}, ["/"]
    while waiting:
        address = waiting.pop()
        shape = re.sub(r"(?<!of)(?<!by)=[^&]*", "", address)
        if shape not in pages:
            answer = visitor.get(address)
            assert answer.status_code == 200, address
            pages[shape] = answer.text if answer.mimetype == "text/html" else ""
            waiting += map(unescape, re.findall(r'(?:href|src)="([^"#]+)"', pages[shape]))
    return pages


def test_every_page_of_an_empty_database_answers(visitor):
    assert {"/handover", "/maintenance/trends", "/settings/records"} <= crawl(visitor).keys()


def test_every_link_works_nothing_comes_from_elsewhere_and_names_stay_text(visitor, records):
    for run, time_s in (("r1", time.time() - 2 * DAY_S), ("r2", time.time() - 1)):
        screens = [screen | {"name": NAME, "swatch": NAME} for screen in SCREENS]
        for event in (
            run_event(run, NAME, screens=screens, simulated=True),
            defect_event(1, run, remedy=NAME, screen_name=NAME, reasons=[NAME], shade=NAME, delta_e=4),
            defect_event(2, run, kind="stick_in", place={"across_mm": 20, "around_mm": 300}, size_mm=[1, 2], count=3),
            {"type": "defect", "run": run, "id": 3, "kind": NAME, "start_mm": 0},
            {"type": "uninspected", "run": run, "start_mm": 0, "end_mm": 500, "reason": NAME},
            bands_event(run=run),
            {"type": "bands", "run": run, "id": 2, "source": "screens", "interval_mm": 640},
            progress_event(1000, run),
        ):
            records.event(event, time_s, unit=NAME)
    records.write("add_roller", machine=NAME, name=NAME, interval_mm=300)
    records.write("log_work", time.time() - DAY_S, range=NAME, note=NAME, by=NAME)
    records.write("give_verdict", defect_id=1, verdict="corrected", kind="smear", screen=1, note=NAME)
    records.write("file_page", printer=NAME, label=NAME, result={"interval_mm": None, "bands": [], "message": NAME})
    records.write("set_site", name=NAME)

    pages = crawl(visitor)
    assert {"/defects/6", "/bands/4", "/bands/5", "/settings/ranges/1", "/api/cost.csv?since&of=roller&limit"} <= set(
        pages
    )
    assert all(address.startswith("/") and not address.startswith("//") for address in pages)
    assert not [address for address, page in pages.items() if "<b x" in page]
    for address in ("/defects", "/defects/1", "/bands/1", "/maintenance", "/handover"):
        assert NAME in unescape(pages[address]) and "Simulated" in pages[address]


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/defects/1", 404),
        ("/defects/" + "9" * 30, 404),
        ("/defects?since=soon", 400),
        ("/bands/compare?before=x", 404),
        ("/maintenance?station=%C2%B2", 400),
        ("/handover?at=9999-01-01", 400),
        ("/api/gossip", 404),
        ("/api/defects?sinse=7d", 400),
        ("/api/cost.csv?of=moon", 400),
        ("/api/changes?job=Meadow", 400),
    ],
)
def test_a_bad_address_is_refused_in_words(visitor, address, status):
    answer = visitor.get(address)
    assert answer.status_code == status
    assert answer.json["error"] if address.startswith("/api") else "Go to the live page" in answer.text


def test_the_log_pages_through_everything_once(visitor, records):
    for number in range(120):
        records.event(defect_event(number))
    seen, address = [], "/defects?kind=misfit"
    while address:
        page = visitor.get(address).text
        seen += map(int, re.findall(r'href="/defects/(\d+)"', page))
        address = unescape("".join(re.findall(r'href="([^"]+)">Older', page)))
    assert seen == list(range(120, 0, -1))


def test_the_api_gives_what_the_command_gives(visitor, records):
    for event in (run_event(), defect_event(), bands_event(), progress_event(500)):
        records.event(event)
    assert visitor.get("/api").json.keys() == REPORTS.keys()
    for name in REPORTS:
        rows = records.report(name, since="2026-03-01")
        assert visitor.get(f"/api/{name}?since=2026-03-01").json == rows
        assert len(visitor.get(f"/api/{name}.csv?since=2026-03-01").text.splitlines()) == len(rows) + bool(rows)


def test_slow_exports_hold_no_transaction_and_cannot_take_every_thread(visitor, records):
    for number in range(600):
        records.event(defect_event(number))
    downloads = [visitor.client.get("/api/defects.csv") for _ in range(MOST_EXPORTS)]
    assert records.column("PRAGMA wal_checkpoint(TRUNCATE)") == [0]
    assert visitor.get("/api/defects.csv").status_code == 503
    assert visitor.get("/api/defects?limit=5").status_code == visitor.get("/api/cost").status_code == 200
    assert visitor.get("/api/defects?since=1h").json == []
    for download in downloads:
        download.close()
    assert len(visitor.get("/api/defects").json) == 600


@pytest.mark.parametrize(
    ("note", "station"), [("Changed the squeegee on Station 4", 4), ("Cleaned station 4 and 5", None)]
)
def test_work_takes_its_station_from_the_note_unless_that_is_ambiguous(visitor, records, note, station):
    records.event(run_event())
    records.write("set_site", zone="Asia/Dhaka")
    assert visitor.post("/maintenance/work", range="range-1", note=note, at="2026-03-02T08:30").status_code == 200
    (entry,) = records.report("work")
    assert (entry["station"], entry["time"]) == (station, "2026-03-02T08:30:00+06:00")


def test_each_page_of_a_scan_is_filed_and_its_name_never_reaches_the_disk(visitor, records, tmp_path):
    scan = io.BytesIO()
    banded_page(33.7).save(scan, "TIFF", dpi=(150, 150), save_all=True, append_images=[banded_page()])
    scan.seek(0)
    assert (
        visitor.post("/bands/pages", printer="Laser", page=(scan, "../../走査.TIF")).json["message"] == "Filed 2 pages"
    )
    first, second = sorted(records.report("bands", range="laser"), key=lambda finding: finding["id"])
    assert (first["label"], first["interval_mm"]) == ("走査.TIF, page 1", pytest.approx(33.7, abs=0.2))
    assert second["label"] == "走査.TIF, page 2"
    assert not list(tmp_path.rglob("*.TIF"))

    refusal = visitor.post("/bands/pages", printer="Laser", page=(io.BytesIO(b"text"), "notes.png")).json["error"]
    assert refusal.startswith("notes.png: ") and str(tmp_path) not in refusal


def test_the_site_form_changes_the_shifts(visitor, records):
    form = {"name": "Mill", "zone": "Europe/Istanbul", "shift": ["Night", "Day", ""], "start": ["19:00", "07:00", ""]}
    assert visitor.post("/settings/site", **form).status_code == 200
    assert re.search("Night shift.*19:00 to 07:00", visitor.get("/handover?at=2026-03-02T06:59").text, re.S)
