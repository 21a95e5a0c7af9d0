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
    """Past `capacity` bytes, a write stops part way and fails."""

    def __init__(self, capacity=1 << 40):
        self.files, self.capacity, self.syncs = {}, capacity, 0

    def used(self):
        return sum(len(data) for data in self.files.values())

    def names(self):
        return list(self.files)

    def size(self, name):
        return len(self._file(name))

    def read(self, name, offset, limit):
        return self._file(name)[offset : offset + limit]

    def append(self, name, data):
        room = max(self.capacity - self.used(), 0)
        self.files[name] = self.files.get(name, b"") + data[:room]
        if len(data) > room:
            raise OSError(28)

    def rename(self, name, new_name):
        self.files[new_name] = self._file(name)
        del self.files[name]

    def remove(self, name):
        self.files.pop(name, None)

    def sync(self):
        self.syncs += 1

    def clone(self):
        twin = Store(self.capacity)
        twin.files = dict(self.files)
        return twin

    def _file(self, name):
        if name not in self.files:
            raise OSError(2)
        return self.files[name]
