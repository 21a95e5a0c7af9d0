"""The outbox's parcels of one kind: a file each, oldest first."""

from hashlib import sha256
from struct import pack, unpack

from strikeoff_firmware.link.bulk import Parcel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strikeoff_firmware.link.ports import Store

_HEADER = ">32sIH"  # SHA-256 and size of the data, size of the label; then the label, a check of all that, the data
_HEADER_BYTES = 38
_UNFINISHED = "unfinished"


class Shelf:
    def __init__(self, store: "Store", kind: str) -> None:
        self._store, self._prefix = store, kind + "-"
        names = sorted(name for name in store.names() if name.startswith(self._prefix) and len(name) == len(kind) + 17)
        self._files = [(name, store.size(name)) for name in names]
        self._next = int(names[-1][-16:], 16) + 1 if names else 0
        self.first: Parcel | None = None
        self.size = sum(size for _, size in self._files)
        self.damaged = 0
        store.remove(_UNFINISHED)

    def __len__(self) -> int:
        return len(self._files)

    def add(self, parcel: Parcel) -> bool:
        """False if the store fails."""
        name = "%s%016x" % (self._prefix, self._next)
        head = pack(_HEADER, parcel.digest, parcel.size, len(parcel.label)) + parcel.label
        head += sha256(head).digest()[:4]
        try:
            self._store.append(_UNFINISHED, head)
            self._store.append(_UNFINISHED, parcel.read(0, parcel.size))
            self._store.rename(_UNFINISHED, name)
        except OSError:
            self._store.remove(_UNFINISHED)
            return False
        self._next += 1
        self._files.append((name, len(head) + parcel.size))
        self.size += len(head) + parcel.size
        return True

    def oldest(self) -> "Parcel | None":
        while self.first is None and self._files:
            try:
                self.first = self._open(*self._files[0])
            except (OSError, ValueError):
                self.damaged += 1
                self.drop_oldest()
        return self.first

    def drop_oldest(self) -> None:
        name, size = self._files.pop(0)
        self.size -= size
        self.first = None
        self._store.remove(name)

    def _open(self, name: str, file_size: int) -> Parcel:
        header = self._store.read(name, 0, _HEADER_BYTES)
        if len(header) < _HEADER_BYTES:
            raise ValueError("cut short")
        digest, size, label_bytes = unpack(_HEADER, header)
        start = _HEADER_BYTES + label_bytes + 4
        head = self._store.read(name, 0, start)
        if file_size != start + size or sha256(head[:-4]).digest()[:4] != head[-4:]:
            raise ValueError("damaged")
        label = head[_HEADER_BYTES:-4]
        return Parcel(label, size, digest, lambda offset, limit: self._store.read(name, start + offset, limit))
