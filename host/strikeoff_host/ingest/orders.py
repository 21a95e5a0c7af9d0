"""Commands on their way to units, and what became of them."""

import time
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.platform import FolderStore
from strikeoff_firmware.link.bulk import Parcel
from strikeoff_firmware.link.protocol import pack_json

MAX_OPEN_FOR_UNIT = 64
_KEPT_ORDERS = 4096


class Order:
    def __init__(self, ticket: str, unit: str, body: dict[str, Any], timeout_s: float) -> None:
        self.ticket, self.unit, self.timeout_s = ticket, unit, timeout_s
        self.deadline_s = time.monotonic() + timeout_s
        try:
            self.text = pack_json({"ticket": ticket, "body": body})
        except ValueError as error:
            raise InputError(f"the command is too large: {error}") from error
        self.parcel: Parcel | None = None
        self.epoch: bytes | None = None  # of the unit's process that it went to
        self.finished = False
        self.result: Any = None
        self.error: str | None = None

    def outcome(self) -> dict[str, Any]:
        total_bytes = self.parcel.size if self.parcel else 0
        sent_bytes = total_bytes if self.epoch else (self.parcel.offset or 0) if self.parcel else 0
        state = ("failed" if self.error else "done") if self.finished else "waiting" if self.epoch else "sending"
        progress = {"state": state, "sent_bytes": sent_bytes, "total_bytes": total_bytes}
        return progress | {"result": self.result, "error": self.error}


class Orders:
    """In memory only: a command is for now, and must not surprise a range after the host restarts."""

    def __init__(self, outgoing: Path) -> None:
        self._files = FolderStore(outgoing)
        self._by_ticket: dict[str, Order] = {}
        self._open: dict[str, list[Order]] = {}
        for name in self._files.names():
            self._files.remove(name)

    def add(self, order: Order, digest: bytes | None) -> None:
        """With a digest, the file of the ticket's name goes too."""
        if len(self.open_for(order.unit)) >= MAX_OPEN_FOR_UNIT:
            raise InputError(f"{order.unit} has {MAX_OPEN_FOR_UNIT} commands waiting already")
        if digest:
            size = self._files.size(order.ticket)
            order.parcel = Parcel(order.text, size, digest, lambda at, limit: self._files.read(order.ticket, at, limit))
        self._open.setdefault(order.unit, []).append(order)
        self._by_ticket[order.ticket] = order
        if len(self._by_ticket) > _KEPT_ORDERS:
            self._by_ticket.pop(next((ticket for ticket, old in self._by_ticket.items() if old.finished), ""), None)

    def find(self, ticket: str) -> Order:
        if ticket not in self._by_ticket:
            raise InputError("the host has restarted since that command was given; look whether it took effect")
        return self._by_ticket[ticket]

    def open_for(self, unit: str) -> list[Order]:
        return self._open.get(unit, [])

    def answer(self, unit: str, answer: dict[str, Any]) -> None:
        error = None if answer.get("error") is None else f"{unit}: {answer['error']}"
        for order in self.open_for(unit):
            if order.ticket == answer.get("ticket"):
                self.finish(order, answer.get("result"), error)

    def finish(self, order: Order, result: Any = None, error: str | None = None) -> None:
        order.finished, order.result, order.error = True, result, error
        self._open[order.unit] = [other for other in self._open[order.unit] if other is not order]
        if order.parcel:
            self._files.remove(order.ticket)

    def expire(self) -> None:
        now_s = time.monotonic()
        for order in [order for orders in self._open.values() for order in orders if now_s > order.deadline_s]:
            fate = "it may yet take effect" if order.epoch else "the command was not delivered"
            self.finish(order, error=f"{order.unit} did not answer within {order.timeout_s:g} s; {fate}")
