"""Pictures, teaching frames and jobs: sent in small chunks, resumed after a break, and taken whole or not at all."""

from binascii import hexlify
from hashlib import sha256

from strikeoff_firmware.link import protocol as p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from strikeoff_firmware.link.ports import Store

PARTIAL = "partial-"
_MAX_PARTIALS = 4
_READ_BYTES = 8192


class Parcel:
    """Something to send. `label` is JSON that says what it is; `read(offset, limit)` gives its bytes."""

    def __init__(self, label: bytes, size: int, digest: bytes, read: "Callable[[int, int], bytes]") -> None:
        self.label, self.size, self.digest, self.read = label, size, digest, read
        self.offset: int | None = None

    @classmethod
    def of(cls, label: bytes, data: bytes) -> "Parcel":
        return cls(label, len(data), sha256(data).digest(), lambda offset, limit: data[offset : offset + limit])


class Sender:
    """One parcel at a time. Starting another sets the first aside, and the peer keeps what it had of it."""

    def __init__(self) -> None:
        self.parcel: Parcel | None = None
        self._transfer = 0

    def offer(self, parcel: Parcel) -> bytes:
        self.parcel, parcel.offset = parcel, None
        self._transfer += 1
        return p.pack_message(p.OFFER, self._transfer, parcel.size, parcel.digest) + parcel.label

    def want(self, transfer: int, offset: int) -> None:
        if self.parcel and transfer == self._transfer:
            self.parcel.offset = offset

    def chunk(self, limit: int) -> "bytes | None":
        parcel = self.parcel
        if parcel is None or parcel.offset is None or parcel.offset >= parcel.size:
            return None
        size = min(limit - 1, parcel.size - parcel.offset)
        try:
            data = parcel.read(parcel.offset, size)
        except OSError:
            data = b""
        parcel.offset += size
        # What cannot be read goes as zeros, and the peer's check then ends the transfer as damaged.
        return p.pack_message(p.CHUNK) + data + bytes(size - len(data))

    def done(self, transfer: int) -> "Parcel | None":
        """The parcel that the peer has finished with."""
        if transfer != self._transfer:
            return None
        parcel, self.parcel = self.parcel, None
        return parcel


class Arrival:
    """A parcel on its way in, kept in the store under `name`."""

    def __init__(self, transfer: int, size: int, digest: bytes, label: "dict[str, Any]") -> None:
        self.transfer, self.size, self.digest, self.label = transfer, size, digest, label
        self.name = PARTIAL + hexlify(digest[:16]).decode()


class Receiver:
    """`accept` and `chunk` return the arrival once it is whole and sound. The caller then answers with `finish`."""

    def __init__(self, store: "Store", say: "Callable[[bytes], None]") -> None:
        self._store, self._say = store, say
        self._arrival: Arrival | None = None
        self._hash = sha256()
        self._have = 0
        self._resumed = False

    def accept(self, arrival: Arrival) -> "Arrival | None":
        self._arrival, self._hash, self._have = arrival, sha256(), 0
        try:
            partials = [name for name in self._store.names() if name.startswith(PARTIAL)]
            self._resumed = arrival.name in partials
            if self._resumed:
                self._hash_stored(arrival.name)
            else:
                for name in partials if len(partials) >= _MAX_PARTIALS else ():
                    self._store.remove(name)
                self._store.append(arrival.name, b"")
        except OSError:
            self.finish(arrival, p.LATER)
            return None
        if self._have < arrival.size:
            self._say(p.pack_message(p.WANT, arrival.transfer, self._have))
        return self._whole(arrival)

    def chunk(self, data: bytes) -> "Arrival | None":
        arrival = self._arrival
        if arrival is None:
            return None
        try:
            self._store.append(arrival.name, data)
        except OSError:
            self.finish(arrival, p.LATER)
            return None
        self._hash.update(data)
        self._have += len(data)
        return self._whole(arrival)

    def finish(self, arrival: Arrival, outcome: int) -> None:
        if arrival is self._arrival:
            self._arrival = None
        if self._arrival is None or self._arrival.name != arrival.name:
            self._store.remove(arrival.name)
        self._say(p.pack_message(p.DONE, arrival.transfer, outcome))

    def _hash_stored(self, name: str) -> None:
        while data := self._store.read(name, self._have, _READ_BYTES):
            self._hash.update(data)
            self._have += len(data)

    def _whole(self, arrival: Arrival) -> "Arrival | None":
        if self._have < arrival.size:
            return None
        self._arrival = None
        sound = self._have == arrival.size and self._hash.digest() == arrival.digest
        try:
            if sound and self._store.size(arrival.name) == arrival.size:
                return arrival
        except OSError:
            pass
        # Unless all of it came just now, and was wrong, the damage may be here: the sender should start afresh.
        self.finish(arrival, p.LATER if sound or self._resumed else p.DAMAGED)
        return None
