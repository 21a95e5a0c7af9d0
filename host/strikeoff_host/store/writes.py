"""The changes that people may make, by name. Each is recorded in the audit table."""

import json
from collections.abc import Callable
from typing import Any

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store import bands, defects, library, plant, rollers, rolls, rows, stations, users
from strikeoff_host.store.shapes import refusals

# Each takes the database, the time and who asked, and then its own arguments.
_WRITES: tuple[Callable[..., Any], ...] = (
    bands.file_page,
    bands.remove_page,
    defects.acknowledge,
    defects.give_verdict,
    library.add_design,
    library.approve_standard,
    library.edit_screens,
    library.note_setup,
    plant.assign_unit,
    plant.log_work,
    plant.remove_work,
    plant.rename_machine,
    plant.retire_unit,
    plant.set_priors,
    plant.set_site,
    rollers.add_roller,
    rollers.change_roller,
    rollers.delete_roller,
    rolls.hold_roll,
    rolls.label_roll,
    stations.note_correction,
    stations.set_layout,
    users.add_user,
    users.change_user,
    users.remove_user,
)
_BY_NAME = {write.__name__: write for write in _WRITES}
_NOT_AUDITED = {"by", "password_hash", "jpeg", "result", "plan", "shade", "folder", "taught"}


def apply_write(db: Database, name: str, arguments: dict[str, Any], time_s: float) -> Any:
    """Make one change, inside the caller's transaction. `arguments["by"]` names the person."""
    if name not in _BY_NAME:
        raise InputError(f"Unknown write: {name!r}")
    arguments = {"by": "command line", **arguments}
    with refusals():
        result = _BY_NAME[name](db, time_s, **arguments)
        detail = {key: value for key, value in arguments.items() if key not in _NOT_AUDITED and value is not None}
        rows.insert(db, "audit", time_s=time_s, person=arguments["by"], action=name, detail=json.dumps(detail))
    return result
