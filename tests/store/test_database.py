import sqlite3
from contextlib import closing

import pytest

from store.recording import DAY_S, MONDAY_S, bands_event, defect_event, progress_event, run_event
from strikeoff_edge.errors import InputError
from strikeoff_host.store.database import open_for_reading, open_for_writing
from strikeoff_host.store.events import store_picture
from strikeoff_host.store.pruning import prune_history, prune_pictures

OPENERS = pytest.mark.parametrize("opener", [open_for_reading, open_for_writing])


def test_commits_are_durable_and_a_second_opening_changes_nothing(tmp_path):
    path = tmp_path / "a mill? #1 é.db"
    schemas = []
    for _ in range(2):
        with closing(open_for_writing(path)) as db:
            pragmas = ("journal_mode", "synchronous", "foreign_keys", "user_version")
            assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas] == ["wal", 2, 1, 1]
            schemas.append(db.schema)
    assert schemas[0] == schemas[1]
    assert path.is_file()


@OPENERS
def test_a_newer_database_is_refused(records, opener):
    records.db.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer Strikeoff"):
        opener(records.path)


@OPENERS
def test_other_files_are_refused_and_left_alone(tmp_path, opener):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    (tmp_path / "notes.db").write_text("not a database at all, " * 20)
    for name in ("other.db", "notes.db"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=f"{name}: .*not a"):
            opener(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_reader_cannot_write_or_create(records, tmp_path):
    with closing(open_for_reading(records.path)) as connection, pytest.raises(sqlite3.OperationalError):
        connection.execute("DELETE FROM site")
    with pytest.raises(InputError, match="no such database"):
        open_for_reading(tmp_path / "absent.db")
    assert not (tmp_path / "absent.db").exists()


def test_pruning_takes_the_oldest_first_and_spares_held_rolls(records):
    for day, run in enumerate(("held", "old", "new")):
        time_s = MONDAY_S + day * DAY_S
        roll = {"type": "roll", "run": run, "at_mm": 0, "number": run}
        events = [
            run_event(run),
            roll,
            defect_event(run=run),
            bands_event(run=run),
            progress_event(9, run, type="run_end"),
        ]
        for event in events:
            records.event(event, time_s, unit=run)
        store_picture(records.db, run, run, 1, b"jpeg", time_s)
    records.db.execute("UPDATE rolls SET held = number = 'held'")

    assert prune_pictures(records.db, MONDAY_S + 9 * DAY_S, limit=1) == 1
    assert records.column("SELECT defect_id FROM pictures") == [1, 3]
    while prune_history(records.db, MONDAY_S + 1.5 * DAY_S, limit=1):
        pass
    assert [defect["run"] for defect in records.report("defects")] == ["held", "new"]
    assert records.column("SELECT key FROM runs ORDER BY id") == records.column("SELECT number FROM rolls ORDER BY id")
    assert records.report("cost")[0]["defects"] + records.report("cost")[1]["defects"] == 2
