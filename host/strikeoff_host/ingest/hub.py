"""Every link on one thread. Each peer gets a bounded turn, so none can hold up the others."""

import contextlib
import logging
import selectors
import socket
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import SerialAddress, TcpAddress, is_loopback
from strikeoff_edge.link.platform import SystemClock
from strikeoff_edge.link.transports import SerialStream, TcpStream, cause_of
from strikeoff_edge.link.waker import Waker
from strikeoff_firmware.link.protocol import LinkError
from strikeoff_host.ingest.session import HostSession
from strikeoff_host.ingest.units import Units

log = logging.getLogger("strikeoff.host")

MAX_STRANGERS = 256
STRANGER_S = 5
_STRANGER_BYTES = 8192
_ACCEPTS_A_TURN = 32
_TICK_S = 0.1
_REVIEW_S = 1.0
_COMPLAINTS_A_MINUTE = 30


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        return socket.create_server(address, family=family, backlog=512)
    except (OSError, UnicodeError) as error:
        cause = cause_of(error).partition(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from error


@dataclass(eq=False)
class _Peer:
    stream: TcpStream | SerialStream
    session: HostSession
    origin: str
    watched: int = selectors.EVENT_READ


class Hub:
    def __init__(self, links: Sequence[TcpAddress | SerialAddress], units: Units) -> None:
        self._units, self._clock = units, SystemClock()
        self._peers: dict[HostSession, _Peer] = {}
        self._complaints: set[str] = set()
        self._ticked_s = self._reviewed_s = self._complaints_since_s = 0.0
        self.urls: list[str] = []
        self._ports = [link for link in links if isinstance(link, SerialAddress)]
        self.port_problems = {str(port): "not opened yet" for port in self._ports}
        with contextlib.ExitStack() as opened:
            self._selector = opened.enter_context(selectors.DefaultSelector())
            self.waker = opened.enter_context(contextlib.closing(Waker()))
            self._selector.register(self.waker, selectors.EVENT_READ, self.waker.clear)
            for link in links:
                self.urls.append(self._listen(link, opened) if isinstance(link, TcpAddress) else str(link))
            self._opened = opened.pop_all()
        self._open_ports()

    def close(self) -> None:
        for peer in list(self._peers.values()):
            self._close(peer)
        self._opened.close()

    def sessions(self) -> list[HostSession]:
        return list(self._peers)

    def turn(self, timeout_s: float = _TICK_S) -> None:
        for key, ready in self._selector.select(min(timeout_s, _TICK_S)):
            if not isinstance(key.data, _Peer):
                key.data()
            elif ready & selectors.EVENT_READ:
                self.drive(key.data.session, key.data.session.read)
            else:
                self.drive(key.data.session)
        now_s = time.monotonic()
        if now_s - self._reviewed_s >= _REVIEW_S:
            self._reviewed_s = now_s
            self._review(now_s)
        if now_s - self._ticked_s >= _TICK_S:
            self._ticked_s = now_s
            self._units.orders.expire()
            for session in self.sessions():
                self.drive(session)

    def drive(self, session: HostSession, act: Callable[[], None] | None = None) -> None:
        """Act on the session, then send what it has to say. Whatever goes wrong ends this session and no other."""
        peer = self._peers.get(session)
        if peer is None:
            return
        was_open = session.unit is not None
        try:
            if session.ended:
                raise LinkError(session.ended)
            if act:
                act()
            session.write()
            self._check_stranger(peer)
        except Exception as error:
            self._end(peer, error)
            return
        if session.unit and not was_open:
            log.info("%s: connected from %s", session.name, peer.origin)
        watched = selectors.EVENT_READ | (selectors.EVENT_WRITE if session.unwritten else 0)
        if watched != peer.watched:
            peer.watched = watched
            self._selector.modify(peer.stream, watched, peer)

    def _listen(self, link: TcpAddress, opened: contextlib.ExitStack) -> str:
        listener = opened.enter_context(listen(link.host, link.port))
        listener.setblocking(False)
        bound_host, port = listener.getsockname()[:2]
        url = str(TcpAddress(link.host, port))
        key_needed = not is_loopback(bound_host)
        self._selector.register(listener, selectors.EVENT_READ, lambda: self._accept(listener, url, key_needed))
        return url

    def _accept(self, listener: socket.socket, url: str, key_needed: bool) -> None:
        for _ in range(_ACCEPTS_A_TURN):
            try:
                connection, address = listener.accept()
            except OSError:
                break
            self._add(TcpStream(connection), url, key_needed, address[0])
        strangers = [peer for peer in self._peers.values() if _is_stranger(peer)]
        while len(strangers) > MAX_STRANGERS:
            # The address that crowds the door makes room, so that it cannot push out a unit that is signing in.
            crowding = Counter(peer.origin for peer in strangers).most_common(1)[0][0]
            oldest = next(peer for peer in strangers if peer.origin == crowding)
            strangers.remove(oldest)
            self._end(oldest, LinkError("too many connections that have not signed in"))

    def _open_ports(self) -> None:
        for port in self._ports:
            if (url := str(port)) in self.port_problems:
                try:
                    self._add(SerialStream(port), url, False, url)
                    del self.port_problems[url]
                except OSError as error:
                    self._note_port_problem(url, error)

    def _note_port_problem(self, url: str, error: Exception) -> None:
        if self.port_problems.get(url) != cause_of(error):
            log.warning("%s: %s; trying again every second", url, cause_of(error))
        self.port_problems[url] = cause_of(error)

    def _add(self, stream: TcpStream | SerialStream, url: str, key_needed: bool, origin: str) -> None:
        peer = _Peer(stream, HostSession(stream, self._clock, self._units, url, key_needed), origin)
        self._peers[peer.session] = peer
        self._selector.register(stream, peer.watched, peer)

    def _check_stranger(self, peer: _Peer) -> None:
        session = peer.session
        if session.refused:
            raise LinkError(session.refused)
        if _is_stranger(peer) and (session.bytes_read > _STRANGER_BYTES or session.now_ms > STRANGER_S * 1000):
            raise LinkError("it did not sign in")

    def _review(self, now_s: float) -> None:
        self._open_ports()
        for session in self._peers:
            if session.key and self._units.keys.find(session.name) != session.key:
                session.ended = "its key was removed or replaced"
        if now_s - self._complaints_since_s > 60:
            self._complaints, self._complaints_since_s = set(), now_s

    def _end(self, peer: _Peer, error: Exception) -> None:
        session = peer.session
        complaint = f"{session.name if session.unit else peer.origin}: {cause_of(error)}"
        if complaint not in self._complaints and len(self._complaints) < _COMPLAINTS_A_MINUTE:
            self._complaints.add(complaint)
            log.warning("%s", complaint, exc_info=not isinstance(error, OSError | LinkError))
        if isinstance(peer.stream, TcpStream):
            self._close(peer)
        elif isinstance(error, OSError):
            self._close(peer)
            self.port_problems[session.link] = cause_of(error)
        else:
            self._forget(peer)
            self._add(peer.stream, session.link, False, peer.origin)

    def _forget(self, peer: _Peer) -> None:
        del self._peers[peer.session]
        self._units.leave(peer.session)
        self._selector.unregister(peer.stream)

    def _close(self, peer: _Peer) -> None:
        self._forget(peer)
        peer.stream.close()


def _is_stranger(peer: _Peer) -> bool:
    return peer.session.unit is None and isinstance(peer.stream, TcpStream)
