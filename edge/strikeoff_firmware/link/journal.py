"""The outbox's events: appended to small files that are never rewritten, and deleted once the host has stored them.

Each start draws a new epoch. Sequence numbers can be reused, by a cloned card or after a power cut took the last
writes, but an (epoch, sequence) pair cannot, so the host never mistakes a new event for one that it has.
"""

from binascii import hexlify, unhexlify
from os import urandom
from struct import pack, unpack

from strikeoff_firmware.link.framing import Decoder, encode
from strikeoff_firmware.link.protocol import MAX_JSON_BYTES, MAX_UNSTORED_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from strikeoff_firmware.link.ports import Store

LINEAGE_BYTES = 4  # the part of an epoch that stays with the outbox
_PREFIX = "events-"
_SEGMENT_BYTES = 32768
_READ_BYTES = 2048
_MAX_UNSAVED_BYTES = 262144


class _Segment:
    def __init__(self, first: int, epoch: bytes, size: int) -> None:
        self.first, self.epoch, self.size = first, epoch, size
        self.name = "%s%016x-%s" % (_PREFIX, first, hexlify(epoch).decode())
        self.records: list[tuple[int, bytes]] | None = None  # those not yet stored; None when only on disk
        self.sent = 0
        self.unsaved_bytes = 0


class Journal:
    def __init__(self, store: "Store", min_body_bytes: int) -> None:
        self._store, self._min_record_bytes = store, 8 + min_body_bytes
        self._segments: list[_Segment] = []
        self._flight_bytes = 0
        self._unsaved_bytes = 0
        self.damaged = 0
        for name in sorted(store.names()):
            if name.startswith(_PREFIX) and len(name) == len(_PREFIX) + 33:
                _, first, epoch = name.split("-")
                self._segments.append(_Segment(int(first, 16), unhexlify(epoch), store.size(name)))
        self.size = sum(segment.size for segment in self._segments)
        self._next, lineage = 1, urandom(LINEAGE_BYTES)
        if self._segments:
            newest = self._segments[-1]
            records = self._load(newest)
            self._next, lineage = records[-1][0] + 1 if records else newest.first, newest.epoch[:LINEAGE_BYTES]
        self.epoch = lineage + urandom(8 - LINEAGE_BYTES)
        self._begin_segment()

    def empty(self) -> bool:
        return len(self._segments) == 1 and not self._segments[0].records

    def append(self, body: bytes, or_memory: bool = False) -> bool:
        """False if the store fails. With `or_memory` a few are then kept in memory: the host may still be there."""
        if self._segments[-1].size >= _SEGMENT_BYTES:
            self._begin_segment()
        segment = self._segments[-1]
        frame = encode(pack(">Q", self._next) + body)
        try:
            self._store.append(segment.name, frame)
        except OSError:
            if not or_memory or self._unsaved_bytes + len(frame) > _MAX_UNSAVED_BYTES:
                return False
            segment.unsaved_bytes += len(frame)
            self._unsaved_bytes += len(frame)
        self._load(segment).append((self._next, body))
        self._next += 1
        segment.size += len(frame)
        self.size += len(frame)
        return True

    def next_record(self) -> "tuple[bytes, int, bytes] | None":
        """The epoch, sequence and body of the next to send, unless the host is too far behind."""
        for segment in self._segments if self._flight_bytes < MAX_UNSTORED_BYTES else ():
            records = self._load(segment)
            if segment.sent < len(records):
                sequence, body = records[segment.sent]
                segment.sent += 1
                self._flight_bytes += len(body)
                return segment.epoch, sequence, body
        return None

    def all_sent(self) -> bool:
        return all(segment.sent == len(self._load(segment)) for segment in self._segments)

    def rewind(self) -> None:
        """A new session starts again from the oldest."""
        self._flight_bytes = 0
        for segment in self._segments:
            segment.sent = 0

    def acknowledge(self, epoch: bytes, sequence: int) -> None:
        for segment in self._segments:
            if segment.first > sequence:
                break
            if segment.epoch == epoch:
                records = self._load(segment)
                stored = 0
                while stored < len(records) and records[stored][0] <= sequence:
                    stored += 1
                self._flight_bytes -= sum(len(body) for _, body in records[: min(stored, segment.sent)])
                segment.sent = max(segment.sent - stored, 0)
                del records[:stored]
        self._drop_stored()
        if self.empty() and self._unsaved_bytes:
            self._begin_segment()

    def close(self) -> None:
        """Leave nothing behind that the host has, so that the next start does not send it again."""
        if self.empty() and self.size:
            self._begin_segment()

    def _begin_segment(self) -> None:
        if len(self._segments) > 1:
            sealed = self._segments[-1]
            if sealed.epoch == self.epoch and not sealed.sent and not sealed.unsaved_bytes:
                sealed.records = None
        segment = _Segment(self._next, self.epoch, 0)
        segment.records = []
        self._segments.append(segment)
        try:
            # Even while empty, its name keeps the count for the next start.
            self._store.append(segment.name, b"")
        except OSError:
            pass
        self._drop_stored()

    def _drop_stored(self) -> None:
        while len(self._segments) > 1 and not self._load(self._segments[0]):
            segment = self._segments.pop(0)
            self.size -= segment.size
            self._unsaved_bytes -= segment.unsaved_bytes
            self._store.remove(segment.name)

    def _load(self, segment: _Segment) -> "list[tuple[int, bytes]]":
        if segment.records is None:
            records: list[tuple[int, bytes]] = []
            for payload in self._read(segment.name):
                sequence = unpack(">Q", payload[:8])[0] if len(payload) >= self._min_record_bytes else 0
                last = records[-1][0] if records else segment.first
                if not last <= sequence < segment.first + _SEGMENT_BYTES:
                    self.damaged += 1
                    continue
                # A write that failed at its last byte leaves a number twice. The later is the one that counted.
                if records and sequence == last:
                    records.pop()
                records.append((sequence, payload[8:]))
            segment.records = records
        return segment.records

    def _read(self, name: str) -> "Iterator[bytes]":
        """In small pieces: MicroPython's heap fragments, and may have no large block left."""
        decoder, offset = Decoder(self._min_record_bytes + MAX_JSON_BYTES), 0
        try:
            while data := self._store.read(name, offset, _READ_BYTES):
                offset += len(data)
                yield from decoder.feed(data)
        except OSError:
            self.damaged += 1
        self.damaged += decoder.rejected + (1 if decoder.held else 0)
