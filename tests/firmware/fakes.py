"""What the firmware is handed, in memory and with faults to order. Runs on MicroPython too."""


class raises:
    """Stands in for pytest's."""

    def __init__(self, kind, match=""):
        self.kind, self.match = kind, match

    def __enter__(self):
        return self

    def __exit__(self, kind, error, _):
        assert kind is not None, "nothing was raised"
        return issubclass(kind, self.kind) and self.match in str(error)


class Clock:
    def __init__(self, boot=1, wall_offset_ms=1_800_000_000_000):
        self.boot, self.now_ms, self.wall_offset_ms = boot, 0, wall_offset_ms

    def uptime_ms(self):
        return self.now_ms

    def wall_ms(self):
        return self.now_ms + self.wall_offset_ms


class Store:
    """Past `capacity` bytes, a write stops part way and fails. `store[name]` is a file's content."""

    def __init__(self, capacity=None):
        # In pieces, because growing one string at each append would fragment MicroPython's heap.
        self._pieces, self.capacity = {}, capacity

    def __getitem__(self, name):
        return b"".join(self._file(name))

    def __setitem__(self, name, data):
        self._pieces[name] = [data]

    def used(self):
        return sum(self.size(name) for name in self._pieces)

    def largest(self):
        return max(self._pieces, key=self.size)

    def names(self):
        return list(self._pieces)

    def size(self, name):
        return sum(len(piece) for piece in self._file(name))

    def read(self, name, offset, limit):
        found = []
        for piece in self._file(name):
            if -limit < offset < len(piece):
                found.append(piece[max(offset, 0) : offset + limit])
            offset -= len(piece)
        return b"".join(found)

    def append(self, name, data):
        room = len(data) if self.capacity is None else max(self.capacity - self.used(), 0)
        self._pieces.setdefault(name, []).append(data[:room])
        if len(data) > room:
            raise OSError(28)

    def rename(self, name, new_name):
        self[new_name] = self[name]
        self.remove(name)

    def remove(self, name):
        self._pieces.pop(name, None)

    def sync(self):
        pass

    def clone(self):
        twin = Store(self.capacity)
        for name in self.names():
            twin[name] = self[name]
        return twin

    def _file(self, name):
        if name not in self._pieces:
            raise OSError(2)
        return self._pieces[name]
