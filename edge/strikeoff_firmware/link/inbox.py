"""Commands from the host. Each is handed over once, however often a break in the link has it sent."""

from strikeoff_firmware.link import protocol as p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from strikeoff_firmware.link.ports import Store

_PREFIX = "received-"
_REMEMBERED = 128


class Command:
    """`file` is the name in the store of what came with it."""

    def __init__(self, ticket: str, body: "dict[str, Any]", file: "str | None") -> None:
        self.ticket, self.body, self.file = ticket, body, file


class Inbox:
    def __init__(self, store: "Store") -> None:
        self._store = store
        self._waiting: list[Command] = []
        self._tickets: list[str] = []
        self._results: dict[str, bytes | None] = {}
        self._files = 0
        self.unsent: list[bytes] = []
        for name in store.names():
            if name.startswith(_PREFIX):
                store.remove(name)

    def take(self) -> "list[Command]":
        commands, self._waiting = self._waiting, []
        return commands

    def reply(self, command: Command, result: "dict[str, Any] | None" = None, error: "str | None" = None) -> None:
        if command.file:
            self._store.remove(command.file)
        message = p.pack_message(p.RESULT) + p.pack_json({"ticket": command.ticket, "result": result, "error": error})
        if command.ticket in self._results:
            self._results[command.ticket] = message
        self._queue(message)

    def repeats(self, order: "dict[str, Any]") -> bool:
        """Whether this command has come before. If it was answered, the answer is sent again."""
        if not isinstance(order.get("ticket"), str) or not isinstance(order.get("body"), dict):
            raise p.LinkError("the host sent a malformed command")
        result = self._results.get(order["ticket"])
        if result:
            self._queue(result)
        return order["ticket"] in self._results

    def add(self, order: "dict[str, Any]", file: "str | None" = None) -> None:
        if len(self._waiting) >= _REMEMBERED:
            self.reply(Command(order["ticket"], order["body"], None), error="the unit is too busy")
            return
        if file:
            self._files += 1
            kept = _PREFIX + str(self._files)
            self._store.rename(file, kept)
            file = kept
        self._tickets.append(order["ticket"])
        self._results[order["ticket"]] = None
        if len(self._tickets) > _REMEMBERED:
            del self._results[self._tickets.pop(0)]
        self._waiting.append(Command(order["ticket"], order["body"], file))

    def _queue(self, message: bytes) -> None:
        self.unsent = self.unsent[-_REMEMBERED:] + [message]
