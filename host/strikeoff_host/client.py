"""How the dashboard and the commands reach the one writer and, through it, the units."""

import contextlib
import hashlib
import secrets
import shutil
import socket
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_firmware.link.protocol import MAX_PARCEL_BYTES
from strikeoff_host import calls
from strikeoff_host.state import StateFolder

_ANSWER_S = 30
_SNAPSHOT_ANSWER_S = 3
_SNAPSHOT_FRESH_S = 0.1
_POLL_S = 0.02
_snapshots: dict[Path, tuple[float, dict[str, Any]]] = {}


class NoHost(InputError):
    """No daemon listens, so the call had no effect."""


def submit(db: Path, name: str, /, **arguments: Any) -> Any:
    """Make a named write, committed on return: through the daemon, or under the writer's lock when none runs."""
    state = StateFolder(db)
    deadline_s = time.monotonic() + _ANSWER_S
    while time.monotonic() < deadline_s:
        with contextlib.suppress(NoHost):
            return _call(db, "write", {"name": name, "arguments": arguments})
        with contextlib.suppress(BlockingIOError), state.lock():
            from strikeoff_host.ingest.writer import Writer

            with contextlib.closing(Writer(state)) as writer:
                # Through the socket's encoding, so that both ways give the same result.
                return calls.unpack(calls.pack(writer.write(name, calls.unpack(calls.pack(arguments)))))
        time.sleep(_POLL_S)
    raise InputError(f"{db}: another process holds the database and does not answer")


def start_command(
    db: Path, unit: str, command: dict[str, Any], file: Path | None = None, timeout_s: float = 3600
) -> str:
    """Returns a ticket for `outcome`. The file is copied before this returns."""
    ticket = secrets.token_hex(8)
    order = {"ticket": ticket, "unit": unit, "body": command, "timeout_s": timeout_s, "digest": None}
    copy = StateFolder(db).path / "outgoing" / ticket
    try:
        if file is not None:
            order["digest"] = _copy_out(StateFolder(db), Path(file), copy)
        _call(db, "start_command", order)
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
    return ticket


def outcome(db: Path, ticket: str) -> dict[str, Any]:
    """`state` is sending, waiting, done or failed; with `sent_bytes`, `total_bytes`, `result` and `error`."""
    return dict(_call(db, "outcome", {"ticket": ticket}))


def send_command(
    db: Path,
    unit: str,
    command: dict[str, Any],
    file: Path | None = None,
    timeout_s: float = 10,
    cancelled: threading.Event | None = None,
) -> dict[str, Any]:
    """The unit's result. Its refusal, absence or silence is an InputError. `cancelled` ends only the wait."""
    ticket = start_command(db, unit, command, file, timeout_s)
    while (found := outcome(db, ticket))["state"] not in ("done", "failed"):
        if cancelled and cancelled.is_set():
            raise CancelledError
        time.sleep(_POLL_S)
    if found["error"]:
        raise InputError(found["error"])
    return found["result"] or {}


def snapshot(db: Path) -> dict[str, Any]:
    """The host's live state, at most a tenth of a second old. Callers share it: do not change it."""
    taken_s, live = _snapshots.get(db, (0.0, {}))
    if not live or time.monotonic() - taken_s > _SNAPSHOT_FRESH_S:
        try:
            live = _call(db, "snapshot", {}, _SNAPSHOT_ANSWER_S)
        except InputError as error:
            live = {"running": False, "revision": 0, "problem": str(error), "units": {}, "links": []}
            live |= {"link_problems": {}, "dashboard": None, "free_mb": None, "mqtt": None}
        _snapshots[db] = time.monotonic(), live
    return live


def latest_view(db: Path, unit: str) -> bytes | None:
    """The unit's latest picture of the cloth, as JPEG."""
    try:
        view: bytes | None = _call(db, "view", {"unit": unit}, _SNAPSHOT_ANSWER_S)
    except InputError:
        return None
    return view


def frames_folder(db: Path, unit: str, batch: str) -> Path:
    """Where that batch of teaching frames lands. Each file is whole or absent."""
    return StateFolder(db).frames(unit, batch)


def _copy_out(state: StateFolder, file: Path, copy: Path) -> bytes:
    if file.stat().st_size > MAX_PARCEL_BYTES:
        raise InputError(f"{file}: larger than {MAX_PARCEL_BYTES >> 20} MB, the most that a link carries")
    state.subfolder(copy.parent.name)
    shutil.copyfile(file, copy)
    state.hand_over(copy)
    with copy.open("rb") as copied:
        return hashlib.file_digest(copied, "sha256").digest()


def _call(db: Path, name: str, arguments: dict[str, Any], timeout_s: float = _ANSWER_S) -> Any:
    request = calls.pack({"call": name, "arguments": arguments})
    if len(request) > calls.MAX_CALL_BYTES:
        raise InputError(f"that is more than the {calls.MAX_CALL_BYTES // 10**6} MB that the host takes at once")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout_s)
        try:
            with StateFolder(db).socket_address() as address:
                connection.connect(address)
        except PermissionError:
            raise InputError(f"{db}: permission denied; run this as the user who runs the host") from None
        except OSError:
            raise NoHost("the host is not running; start it with `strikeoff host`") from None
        try:
            connection.sendall(request)
            with connection.makefile("rb") as answers:
                answer = calls.unpack(answers.readline())
        except (OSError, ValueError):
            raise InputError("the host did not answer; look whether it took effect before trying again") from None
    if "error" in answer:
        raise InputError(answer["error"])
    return answer["result"]
