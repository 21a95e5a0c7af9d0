"""The writer's socket. Threads wait on the callers; the calls themselves run on the writer's own thread."""

import contextlib
import logging
import queue
import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_host import calls
from strikeoff_host.state import StateFolder

log = logging.getLogger("strikeoff.host")

_MAX_CALLERS = 64
_CALLER_S = 10
_ANSWER_S = 25


class Control:
    """Only the folder's owner can reach the socket, so callers are trusted as that user is."""

    def __init__(self, state: StateFolder, handlers: Mapping[str, Callable[..., Any]], wake: Callable[[], None]):
        self._handlers, self._wake = handlers, wake
        self._calls: queue.SimpleQueue[tuple[Any, Future[dict[str, Any]]]] = queue.SimpleQueue()
        self._seats = threading.Semaphore(_MAX_CALLERS)
        self._closing = False
        self._state, self._path = state, state.path / "socket"
        self._path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with state.socket_address() as address:
            self._listener.bind(address)
        self._path.chmod(0o600)
        state.hand_over(self._path)
        self._listener.listen(256)
        self._thread = threading.Thread(target=self._accept, name="control", daemon=True)
        self._thread.start()

    def answer(self) -> None:
        """Run the calls that are waiting."""
        for _ in range(self._calls.qsize()):
            call, answer = self._calls.get()
            if answer.set_running_or_notify_cancel():
                answer.set_result(self._run(call))

    def close(self) -> None:
        self._closing = True
        # One last caller wakes the thread from its wait.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as last, self._state.socket_address() as name:
            last.connect(name)
        self._path.unlink(missing_ok=True)
        self._thread.join(timeout=1)
        self._listener.close()
        self.answer()

    def _run(self, call: Any) -> dict[str, Any]:
        try:
            return {"result": self._handlers[call["call"]](**call["arguments"])}
        except InputError as error:
            return {"error": str(error)}
        except Exception as error:
            log.exception("A call to the writer failed")
            return {"error": f"the host could not do that: {error}"}

    def _accept(self) -> None:
        while not self._closing:
            self._seats.acquire()
            try:
                caller, _ = self._listener.accept()
            except OSError:
                self._seats.release()
            else:
                threading.Thread(target=self._serve, args=(caller,), daemon=True).start()

    def _serve(self, caller: socket.socket) -> None:
        answer: Future[dict[str, Any]] = Future()
        try:
            with caller, caller.makefile("rb") as lines, contextlib.suppress(OSError, ValueError, RecursionError):
                caller.settimeout(_CALLER_S)
                self._calls.put((calls.unpack(lines.readline(calls.MAX_CALL_BYTES)), answer))
                self._wake()
                caller.sendall(calls.pack(answer.result(_ANSWER_S)))
        finally:
            # A call whose caller has been given up on must not run later.
            answer.cancel()
            self._seats.release()
