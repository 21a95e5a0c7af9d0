"""What the tower, the horn and the stop relay do. The unit decides this alone, with or without a host."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OUTPUTS = ("green", "amber", "red", "horn", "stop")
LONGEST_SILENCE_MS = 3_600_000

# Every other kind is continuous, or repeats. These have gone by before anyone could act, so they earn no horn.
SEEN_ONCE = ("seam", "stain", "resist", "hole", "lint")
_WAITING_STATES = ("blank", "no_trigger")
_SEEING_STATES = ("inspecting", "stopped") + _WAITING_STATES
_IDLE_STATES = ("no_job", "setup", "wash")
_PASSING_LAMP_MS = 5000
_FLASH_MS = 500


class Alarm:
    """Follows events, the state of inspection and time. It has no clock: `tick` says how much time has passed."""

    def __init__(self, stop_after_mm: "int | None" = None, stop_when_blind: bool = False, blind_after_ms: int = 3000):
        self._stop_after_mm = stop_after_mm
        self._stop_when_blind = stop_when_blind
        self._blind_after_ms = blind_after_ms
        self._state = "no_job"
        self._length_mm = 0
        # Green, and stopping for blindness, both wait for a first inspected frame.
        self._unseen_ms = blind_after_ms
        self._blind_acknowledged = True
        self._silence_ms = 0
        self._passing_ms = 0
        self._flash_ms = 0
        # Open faults by key, each with the length at which it was raised, or None once it is acknowledged.
        self._faults: "dict[Any, int | None]" = {}
        self._warnings: "set[Any]" = set()

    def note(self, event: "dict[str, Any]") -> None:
        """Takes any event of the run."""
        kind, is_open = event["type"], event.get("state") in ("raised", "updated")
        if kind in ("run", "run_end"):
            self._faults.clear()
            self._warnings.clear()
            self._length_mm = 0
        elif kind == "defect":
            passing = event["kind"] in SEEN_ONCE
            if passing and is_open:
                self._passing_ms = _PASSING_LAMP_MS
            self._set_fault(event["id"], is_open and not passing)
        elif kind == "notice" and event["code"] == "wrong_job":
            self._set_fault("wrong_job", is_open)
        elif kind in ("notice", "bands"):
            key = (event.get("code"), event.get("screen"), event.get("id"))
            if is_open:
                self._warnings.add(key)
            else:
                self._warnings.discard(key)

    def _set_fault(self, key: "int | str", is_open: bool) -> None:
        if not is_open:
            self._faults.pop(key, None)
        elif key not in self._faults:
            self._faults[key] = self._length_mm

    def tick(self, elapsed_ms: int, state: str, length_mm: int) -> None:
        """`state` is that of inspection; any state not known to be sound counts as blind."""
        self._state, self._length_mm = state, length_mm
        self._silence_ms = max(0, self._silence_ms - elapsed_ms)
        self._passing_ms = max(0, self._passing_ms - elapsed_ms)
        self._flash_ms = (self._flash_ms + elapsed_ms) % (2 * _FLASH_MS)
        if state in _SEEING_STATES:
            self._unseen_ms, self._blind_acknowledged = 0, False
        elif state in _IDLE_STATES:
            self._unseen_ms, self._blind_acknowledged = self._blind_after_ms, True
        else:
            self._unseen_ms = min(self._blind_after_ms, self._unseen_ms + elapsed_ms)

    def silence(self, duration_ms: int) -> None:
        """Holds the horn for a while, never for good. Lamps and the stop relay carry on."""
        self._silence_ms = max(0, min(duration_ms, LONGEST_SILENCE_MS))

    def acknowledge(self, defect_id: "int | None" = None) -> "list[int]":
        """Acknowledges one defect, or everything. Returns the defects that this was news for."""
        keys = [key for key in self._unacknowledged() if defect_id in (None, key)]
        for key in keys:
            self._faults[key] = None
        if defect_id is None and self._blind():
            self._blind_acknowledged = True
        return sorted(key for key in keys if isinstance(key, int))

    def _unacknowledged(self) -> "list[Any]":
        return [key for key, raised_mm in self._faults.items() if raised_mm is not None]

    def _blind(self) -> bool:
        return self._state not in _IDLE_STATES and self._unseen_ms >= self._blind_after_ms

    def level(self) -> str:
        if self._state in _IDLE_STATES:
            return "idle"
        if self._faults:
            return "alarm"
        if self._blind():
            return "blind"
        if self._state in _WAITING_STATES:
            return "idle"
        return "warning" if self._warnings or self._passing_ms else "ok"

    def _must_stop(self) -> bool:
        if self._stop_when_blind and self._blind() and not self._blind_acknowledged:
            return True
        if self._stop_after_mm is None or self.level() != "alarm":
            return False
        latest_mm = self._length_mm - self._stop_after_mm
        return any(raised_mm is not None and raised_mm <= latest_mm for raised_mm in self._faults.values())

    def outputs(self) -> "dict[str, bool]":
        """Each of `OUTPUTS`, on or off. All off is safe, and is what a dead unit shows."""
        level, flash = self.level(), self._flash_ms < _FLASH_MS
        calling = level == "alarm" and bool(self._unacknowledged())
        return {
            "green": level in ("ok", "warning"),
            "amber": flash if self._blind() else level in ("warning", "idle"),
            "red": flash if calling else level == "alarm",
            "horn": calling and not self._silence_ms,
            "stop": self._must_stop(),
        }

    def summary(self) -> "dict[str, Any]":
        outputs = self.outputs()
        return {
            "level": self.level(),
            "horn": outputs["horn"],
            "stop": outputs["stop"],
            "silenced_s": (self._silence_ms + 999) // 1000,
            "unacknowledged": len(self._unacknowledged()),
        }
