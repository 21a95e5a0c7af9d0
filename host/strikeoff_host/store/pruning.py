"""Deletes old records, oldest first and a few at a time. Whatever lies on a held roll is spared."""

from sqlite_utils import Database

from strikeoff_host.store import ledger

_HELD_RUNS = "SELECT run_id FROM rolls CROSS JOIN roll_parts ON roll_id = rolls.id WHERE held"
_OLD_ROWS = {
    "defects": f"time_s < :before AND state != 'open' AND run_id NOT IN ({_HELD_RUNS}) ORDER BY time_s",
    "uninspected": f"time_s < :before AND run_id NOT IN ({_HELD_RUNS}) ORDER BY time_s",
    "band_findings": f"time_s < :before AND state != 'open' AND run_id IS NOT NULL AND run_id NOT IN ({_HELD_RUNS})",
    "link_incidents": "time_s < :before ORDER BY time_s",
    # A run takes its screens, settings, progress and notices with it.
    "runs": f"""seen_s < :before AND ended_s < :before AND id NOT IN ({_HELD_RUNS})
                AND NOT EXISTS (SELECT 1 FROM defects WHERE run_id = runs.id) ORDER BY seen_s""",
    "rolls": "started_s < :before AND NOT held AND NOT EXISTS (SELECT 1 FROM roll_parts WHERE roll_id = rolls.id)",
}


def prune_pictures(db: Database, before_s: float, limit: int) -> int:
    """Returns how many went."""
    return db.execute(
        """DELETE FROM pictures WHERE defect_id IN (
               SELECT defect_id FROM pictures WHERE time_s < ? AND defect_id NOT IN held_defects ORDER BY time_s LIMIT ?
           )""",
        (before_s, limit),
    ).rowcount


def prune_history(db: Database, before_s: float, limit: int) -> int:
    """Returns how many rows went. Scanned pages, rollers, the work log and the audit are kept for ever."""
    gone = 0
    for table, old in _OLD_ROWS.items():
        gone += db.execute(
            f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} WHERE {old} LIMIT :limit)",
            {"before": before_s, "limit": limit - gone},
        ).rowcount
    if gone:
        ledger.seal(db)
    return gone
