"""Makes the demo's database ready, and keeps simulated rows out of a real one."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_host.demo.history import BY, write_history
from strikeoff_host.demo.mill import Mill
from strikeoff_host.queries.filters import open_scope
from strikeoff_host.queries.plant import holds_real_runs
from strikeoff_host.state import StateFolder
from strikeoff_host.store.database import open_for_writing
from strikeoff_host.store.writes import apply_write


def refuse_real(path: Path) -> None:
    """Only a new file will do, or one that an earlier demo made. A mill's database is real before its first run."""
    if not path.is_file() or not path.stat().st_size:
        return
    with open_scope(path) as scope:
        made_by_demo = scope.rows("SELECT 1 FROM audit WHERE id = 1 AND person = ?", BY)
        if holds_real_runs(scope.connection) or not made_by_demo:
            raise InputError(f"{path}: this is a real database, and the demo would add simulated rows; name a new file")


def prepare(path: Path, units: Sequence[str], mill: Mill, with_history: bool) -> None:
    refuse_real(path)
    now_s = time.time()
    try:
        with StateFolder(path).lock(), closing(open_for_writing(path)) as db, db.atomic():
            if not db.execute("SELECT 1 FROM audit").fetchone():
                apply_write(db, "set_site", {"name": "Simulated mill", "by": BY}, now_s)
            if with_history and not db.execute("SELECT 1 FROM runs").fetchone():
                write_history(db, units, mill.line.design, mill.line.mount.view_mm[0], now_s)
            # The units of an earlier demo with another layout would show as silent.
            for (unit,) in db.execute("SELECT name FROM units WHERE NOT retired").fetchall():
                if unit not in units:
                    apply_write(db, "retire_unit", {"unit": unit, "by": BY}, now_s)
    except BlockingIOError:
        raise InputError(f"{path}: a host or another demo is running on this database") from None
