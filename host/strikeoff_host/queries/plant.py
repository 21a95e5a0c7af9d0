"""The ranges, units and people of the plant."""

import sqlite3


def holds_real_runs(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM runs WHERE NOT simulated").fetchone() is not None
