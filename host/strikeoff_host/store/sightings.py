"""One fault seen by several units of a range is one alarm. Each unit keeps its own record; one stands for them all."""

from sqlite_utils import Database

from strikeoff_firmware.alarm import SEEN_ONCE
from strikeoff_host.queries.sightings import GROUP

# Units see the same cloth at the same moment, but need not be sure of a fault equally soon.
TOGETHER_S = 5
# A mark where two views overlap lies this near the same place on the web in both.
_SAME_PLACE_MM = 15

_OFFSET = """(SELECT json_extract(mount, '$.web_offset_mm') FROM run_settings
              WHERE run_id = {0}.run_id ORDER BY id DESC LIMIT 1)"""
_ALIKE = f"""other.kind = this.kind AND other.screen IS this.screen AND other.job_id = this.job_id
    AND other.unit_id != this.unit_id AND other.state != 'withdrawn' AND this.state != 'withdrawn'
    AND iif(this.x_mm IS NULL, other.x_mm IS NULL,
            abs(this.x_mm + {_OFFSET.format("this")} - other.x_mm - {_OFFSET.format("other")}) < {_SAME_PLACE_MM}
            AND {_OFFSET.format("this")} != {_OFFSET.format("other")})"""
_RECENT = 50
_ACKNOWLEDGEMENT = "acknowledged_s, acknowledged_by"
_VERDICT = "verdict, verdict_kind, verdict_screen, verdict_station, verdict_note, verdict_s, verdict_by"


def regroup(db: Database, range_id: int, defect_id: int) -> None:
    """Call after every change to a defect."""
    if db.execute("SELECT count(*) FROM units WHERE range_id = ?", (range_id,)).fetchone()[0] < 2:
        return
    others = [member for (member,) in db.execute(GROUP, (defect_id,)).fetchall() if member != defect_id]
    if others and not _alike(db, defect_id, others[0]):
        # Its unit has thought again, and it is another fault after all.
        _gather(db, [defect_id])
        _gather(db, others)
        others = []
    if not others and (found := _same_fault(db, range_id, defect_id)):
        others = [member for (member,) in db.execute(GROUP, (found,)).fetchall()]
    if others:
        _gather(db, [*others, defect_id])


def hand_on(db: Database, run_id: int) -> None:
    """Call when a run's defects have been closed: a fault that another unit still sees is still an alarm."""
    orphans = """SELECT DISTINCT first.id FROM defects AS member INDEXED BY defects_open
                 CROSS JOIN defects AS first ON first.id = member.duplicate_of
                 WHERE member.state = 'open' AND first.run_id = ?"""
    for (first,) in db.execute(orphans, (run_id,)).fetchall():
        _gather(db, [member for (member,) in db.execute(GROUP, (first,)).fetchall()])


def _alike(db: Database, defect_id: int, other_id: int) -> bool:
    query = f"SELECT 1 FROM defects AS this, defects AS other WHERE this.id = ? AND other.id = ? AND {_ALIKE}"
    return db.execute(query, (defect_id, other_id)).fetchone() is not None


def _same_fault(db: Database, range_id: int, defect_id: int) -> int | None:
    """A fault of the whole width joins one that is open. A mark joins one raised at the same moment and place."""
    found = db.execute(
        f"""WITH neighbours AS (
                SELECT runs.id FROM units CROSS JOIN runs INDEXED BY runs_open ON unit_id = units.id
                WHERE units.range_id = :range AND ended_s IS NULL
            ), candidates AS (
                SELECT each.id FROM neighbours CROSS JOIN defects AS each ON each.id IN (
                    SELECT id FROM defects WHERE run_id = neighbours.id ORDER BY number DESC LIMIT {_RECENT})
                UNION SELECT each.id FROM neighbours CROSS JOIN defects AS each ON each.id IN (
                    SELECT id FROM defects INDEXED BY defects_open
                    WHERE run_id = neighbours.id AND state = 'open' ORDER BY id LIMIT {_RECENT})
            )
            SELECT other.id FROM defects AS this CROSS JOIN candidates CROSS JOIN defects AS other USING (range_id)
            WHERE this.id = :id AND other.id = candidates.id AND other.verdict IS NOT 'dismissed' AND {_ALIKE}
              AND (abs(other.time_s - this.time_s) <= :near OR (
                   other.state = 'open' AND this.state = 'open' AND this.kind NOT IN {SEEN_ONCE}))
              AND NOT EXISTS (
                  SELECT 1 FROM defects AS twin
                  WHERE (twin.id = other.duplicate_of OR twin.duplicate_of = coalesce(other.duplicate_of, other.id))
                    AND twin.unit_id = this.unit_id AND (twin.state = 'open' OR other.state != 'open'))
            ORDER BY abs(other.time_s - this.time_s) LIMIT 1""",
        {"range": range_id, "id": defect_id, "near": TOGETHER_S},
    ).fetchone()
    return int(found[0]) if found else None


def _gather(db: Database, members: list[int]) -> None:
    """The one that stands for the rest is open as long as any of them is, and carries what people said of them."""
    listed = ", ".join(map(str, members))
    (first,) = db.execute(
        f"""SELECT id FROM defects WHERE id IN ({listed})
            ORDER BY state != 'open', duplicate_of IS NOT NULL, time_s, id LIMIT 1"""
    ).fetchone()
    db.execute(
        f"""UPDATE defects SET duplicate_of = nullif(?1, id)
            WHERE id IN ({listed}) AND duplicate_of IS NOT nullif(?1, id)""",
        (first,),
    )
    for mark, columns in (("acknowledged_s", _ACKNOWLEDGEMENT), ("verdict", _VERDICT)):
        said = f"SELECT {columns} FROM defects WHERE id IN ({listed}) AND {mark} IS NOT NULL"
        db.execute(
            f"UPDATE defects SET ({columns}) = ({said}) WHERE id = ? AND {mark} IS NULL AND EXISTS ({said})", (first,)
        )
