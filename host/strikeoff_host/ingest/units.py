"""Who may connect, who is connected, and the latest that each unit said."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import unit_name
from strikeoff_firmware.link import handshake
from strikeoff_host.ingest.orders import Order, Orders
from strikeoff_host.keys import Keys
from strikeoff_host.state import StateFolder

if TYPE_CHECKING:
    from strikeoff_host.ingest.session import HostSession

MAX_SESSIONS = 256
MAX_SESSIONS_OF_A_NAME = 16
_MAX_REMEMBERED = 1024
_TWIN_PROOF_S = 2


@dataclass
class LiveUnit:
    """Times are by the monotonic clock."""

    sessions: list["HostSession"] = field(default_factory=list)  # oldest first
    link: str = ""
    heard_s: float = 0.0
    health: dict[str, Any] | None = None
    health_s: float | None = None
    view: bytes | None = None
    view_s: float | None = None
    view_revision: int = 0

    def twins(self) -> bool:
        """An older session that goes on talking is another machine, not what a restart left behind."""
        return any(older.heard_s > self.sessions[-1].opened_s + _TWIN_PROOF_S for older in self.sessions[:-1])

    def describe(self, now_s: float) -> dict[str, Any]:
        def age_s(then_s: float | None) -> float | None:
            return None if then_s is None else round(now_s - then_s, 3)

        return {
            "connected": bool(self.sessions),
            "link": self.link,
            "heard_age_s": age_s(self.heard_s),
            "health": self.health,
            "health_age_s": age_s(self.health_s),
            "view_age_s": age_s(self.view_s),
            "view_revision": self.view_revision,
            "twins": self.twins(),
        }


class Units:
    def __init__(self, state: StateFolder) -> None:
        self.state, self.keys = state, Keys(state)
        self.orders = Orders(state.subfolder("outgoing"))
        self.live: dict[str, LiveUnit] = {}

    def admit(self, name: str, has_key: bool, key_needed: bool) -> bytes | int:
        """The key that this unit must prove, or the reason for refusing it."""
        try:
            if unit_name(name) != name:
                return handshake.BAD_NAME
        except InputError:
            return handshake.BAD_NAME
        if key_needed and not has_key:
            return handshake.KEY_NEEDED
        sessions = sum(len(unit.sessions) for unit in self.live.values())
        if sessions >= MAX_SESSIONS or len(self.live.get(name, LiveUnit()).sessions) >= MAX_SESSIONS_OF_A_NAME:
            return handshake.FULL
        return (self.keys.find(name) or handshake.KEY_UNKNOWN) if has_key else b""

    def join(self, session: "HostSession") -> LiveUnit:
        if len(self.live) >= _MAX_REMEMBERED:
            del self.live[min(self.live, key=lambda name: (bool(self.live[name].sessions), self.live[name].heard_s))]
        unit = self.live.setdefault(session.name, LiveUnit())
        for older in [older for older in unit.sessions if older.epoch == session.epoch]:
            older.ended = "it has connected again"
            unit.sessions.remove(older)
        unit.sessions.append(session)
        unit.link = session.link
        return unit

    def leave(self, session: "HostSession") -> None:
        if session.unit and session in session.unit.sessions:
            session.unit.sessions.remove(session)

    def command(self, order: Order, digest: bytes | None) -> None:
        unit = self.live.get(order.unit)
        if unit is None or not unit.sessions:
            raise InputError(f"{order.unit} is not connected")
        if unit.twins():
            raise InputError(f"two units are called {order.unit}; give one of them another name")
        self.orders.add(order, digest)

    def describe(self) -> dict[str, Any]:
        now_s = time.monotonic()
        return {name: unit.describe(now_s) for name, unit in self.live.items()}
