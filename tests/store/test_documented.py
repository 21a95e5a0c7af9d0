import re
import subprocess
import sys
import time
from pathlib import Path

from store.recording import defect_event
from strikeoff_host.queries.reports import REPORTS

DOCS = Path(__file__).parents[2] / "docs"


def undocumented(names, page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return [name for name in names if f"`{name}`" not in text]


def test_every_table_report_and_key_of_a_defect_is_documented(records):
    records.event(defect_event())
    tables = [name for name in records.db.table_names() + records.db.view_names() if "sqlite" not in name]
    assert undocumented(tables, "data.md") == []
    assert undocumented([*REPORTS, *records.report("defects")[0]], "maintenance.md") == []


def test_the_documented_query_runs_in_sqlite_utils(records):
    records.event(defect_event(), time.time())
    query = re.search(r'--table "(.*?)"', (DOCS / "data.md").read_text(encoding="utf-8"), re.S)[1]
    command = [sys.executable, "-m", "sqlite_utils", "query", str(records.path), "--csv", query]
    assert subprocess.check_output(command, text=True).splitlines()[1] == "(unknown),misfit,1,4.0"
