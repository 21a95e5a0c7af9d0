"""The real firmware, host session and database, joined by a simulated line in simulated time."""

import contextlib
import random
from collections import Counter
from unittest import mock

from firmware.fakes import Clock, Store
from strikeoff_firmware.link import handshake, journal
from strikeoff_firmware.link.inbox import Inbox
from strikeoff_firmware.link.outbox import Outbox
from strikeoff_firmware.link.protocol import LinkError
from strikeoff_firmware.link.session import UnitSession
from strikeoff_host.ingest.intake import Batch
from strikeoff_host.ingest.session import HostSession
from strikeoff_host.ingest.units import Units
from strikeoff_host.ingest.writer import Writer
from strikeoff_host.state import StateFolder

STEP_MS = 10


def numbered(n, run="run"):
    """An event that the store appends and never merges, so a repeat or a swap would show."""
    return {"type": "uninspected", "run": run, "start_mm": n, "end_mm": n + 1, "reason": "dropped"}


def alarm(defect_id, screens=12):
    """A defect event of full size."""
    odds = [round(0.9 / (n + 1), 4) for n in range(screens)]
    return {
        "type": "defect", "run": "run", "id": defect_id, "state": "raised", "kind": "misfit", "category": "I",
        "screen": 3, "station": 3, "screen_name": "sky", "confidence": 0.99, "start_mm": 1018.0, "end_mm": 4560.2,
        "x_mm": None, "offset_mm": [0.45, 1.16], "diagonal_mm": 0.02, "delta_e": 0.4, "shade": None, "count": 4,
        "size_mm": None, "place": None, "hypotheses": {"I": odds, "II": odds},
        "remedy": "Station 3 (sky): advance 1.2 mm and move 0.45 mm toward the operator side",
        "reasons": ["The colour of screen 3 lies where it should not, on one side of every motif"] * 2,
    }  # fmt: skip


def health(screens=12):
    screen = {"station": 1, "name": "sky", "swatch": "#88aacc", "state": "ok", "offset_mm": [0.01, -0.02]}
    screen |= {"diagonal_mm": 0.01, "delta_e": 0.4, "shade": None, "advice": None}
    return {"state": "inspecting", "run": "run", "screens": [screen | {"screen": n + 1} for n in range(screens)]}


class Wire:
    """One direction, with an endless buffer at the sender, which is the worst case for an alarm."""

    def __init__(self, baud):
        self.bytes_a_step, self.owed = baud / 10 * STEP_MS / 1000, 0.0
        self.queued, self.arrived = bytearray(), bytearray()
        self.spoil, self.carried = lambda data: data, 0

    def step(self):
        whole, self.owed = divmod(self.owed + self.bytes_a_step, 1)
        data = self.queued[: int(whole)]
        del self.queued[: int(whole)]
        self.carried += len(data)
        self.arrived += self.spoil(data) if data else b""


class Plug:
    def __init__(self, out, back):
        self.out, self.back = out, back

    def read(self, limit):
        data = bytes(self.back.arrived[:limit])
        del self.back.arrived[:limit]
        return data

    def write(self, data):
        self.out.queued += data
        return len(data)


class Host:
    def __init__(self, db):
        self.state, self.clock = StateFolder(db), Clock()
        self.units, self.writer = Units(self.state), Writer(self.state)
        self.writer.db.execute("PRAGMA synchronous = OFF")

    def column(self, query):
        return [row[0] for row in self.writer.db.execute(query)]

    def numbers(self):
        return self.column("SELECT start_mm FROM uninspected ORDER BY id")

    def incidents(self):
        return self.column("SELECT kind FROM link_incidents ORDER BY id")

    def close(self):
        self.writer.close()


class Link:
    """One unit on a serial line to the host."""

    def __init__(self, host, baud=1_000_000, store=None, name="unit", key=b"", key_needed=False):
        self.host, self.name, self.key, self.key_needed = host, name, key, key_needed
        self.store, self.clock = store or Store(), Clock(wall_offset_ms=0)
        self.up, self.down = Wire(baud), Wire(baud)
        self.problems, self.host_end, self.acknowledging = [], None, True
        self.restart_unit()
        self.restart_host_end()

    def restart_unit(self):
        self.outbox, self.inbox = Outbox(self.store, self.clock, 10**8), Inbox(self.store)
        self.restart_unit_end()

    def restart_unit_end(self):
        self.unit_end = UnitSession(Plug(self.up, self.down), self.outbox, self.inbox, self.name, self.key)

    def restart_host_end(self):
        if self.host_end:
            self.host.units.leave(self.host_end)
        self.host_end = HostSession(Plug(self.down, self.up), self.host.clock, self.host.units, "line", self.key_needed)

    def step(self):
        self.clock.now_ms += STEP_MS
        self.host.clock.now_ms += STEP_MS
        self.up.step()
        self.down.step()
        try:
            self.unit_end.read()
            self.unit_end.write()
        except LinkError as error:
            self.problems.append(str(error))
            self.restart_unit_end()
        try:
            self.host_end.read()
            self._commit()
            self.host_end.write()
        except LinkError as error:
            self.problems.append(str(error))
            self.restart_host_end()

    def until(self, done, limit_s=600):
        """Returns the simulated seconds that it took."""
        for steps in range(limit_s * 1000 // STEP_MS):
            if done():
                return steps * STEP_MS / 1000
            self.step()
        raise AssertionError(f"not done in {limit_s} simulated seconds; problems: {self.problems[-3:]}")

    def wait(self, seconds):
        for _ in range(int(seconds * 1000 / STEP_MS)):
            self.step()

    def drain(self):
        return self.until(self.outbox.empty)

    def _commit(self):
        if self.host_end.pending:
            batch = Batch(self.host.writer)
            with self.host.writer.transaction():
                batch.store(self.host_end.pending)
            if not self.acknowledging:
                self.acknowledging = True
                raise LinkError("the host died between its commit and its acknowledgement")
            self.host_end.committed(batch.marks)


def ordeal(db, events, seed):
    """Sends numbered events through every fault. Returns the numbers stored, the incidents and the faults dealt."""
    chance, dealt = random.Random(seed), Counter()

    def spoil(data):
        roll = chance.random() / max(len(data), 100)
        at = chance.randrange(len(data))
        if roll < 6e-5:
            dealt["bit flips"] += 1
            data[at] ^= 1 << chance.randrange(8)
        elif roll < 8e-5:
            dealt["cuts at any byte"] += 1
            del data[at : at + chance.randrange(1, 2000)]
        elif roll < 9e-5:
            dealt["bursts of noise"] += 1
            data[at:at] = chance.randbytes(chance.randrange(1, 300))
        elif roll < 1e-4:
            dealt["repeats"] += 1
            data *= 2
        return data

    def jump_clock():
        clock = chance.choice([link.clock, host.clock])
        clock.wall_offset_ms += chance.randrange(-(10**9), 10**9)
        clock.now_ms = max(clock.now_ms + chance.randrange(-60000, 60000), 0)

    def lose_acknowledgements():
        link.down.queued.clear()
        link.acknowledging = False

    # Nonces and epochs change the frames' lengths, so they too must follow the seed.
    with (
        mock.patch.object(handshake, "urandom", chance.randbytes),
        mock.patch.object(journal, "urandom", chance.randbytes),
        contextlib.closing(Host(db)) as host,
    ):
        link = Link(host, key=bytes(range(32)), key_needed=True)
        host.units.keys.save(link.name, link.key.hex())
        link.up.spoil = link.down.spoil = spoil
        faults = {
            "clock jumps": jump_clock,
            "lost acknowledgements": lose_acknowledgements,
            "unit restarts": link.restart_unit,
            "host restarts": link.restart_host_end,
        }
        sent, turn = 0, 0
        while sent < events:
            for _ in range(min(chance.randrange(1, 200), events - sent)):
                link.outbox.add_event(numbered(sent))
                sent += 1
            link.outbox.set_health(health(2))
            link.until(lambda: chance.random() < 0.1 and (link.host_end.unit or link.outbox.empty()))
            if chance.random() < 0.5:
                name = list(faults)[(turn := turn + 1) % len(faults)]
                dealt[name] += 1
                faults[name]()
            link.until(lambda: link.outbox.size() < 100_000)
        link.drain()
        return host.numbers(), host.incidents(), dealt


def alarm_delays_s(db, baud, alarms):
    """From the unit's outbox to the commit, behind pictures, views and health that never let up."""
    chance, delays_s = random.Random(baud), []
    with contextlib.closing(Host(db)) as host:
        link = Link(host, baud)
        link.outbox.add_event(alarm(0))
        for _ in range(60 + 3 * alarms):
            link.outbox.add_picture("run", 0, chance.randbytes(8000))
        for n in range(1, alarms + 1):
            for _ in range(4):
                link.outbox.set_health(health())
                link.outbox.set_view(chance.randbytes(10000))
                link.wait(chance.uniform(0.3, 0.7))
            link.outbox.add_event(alarm(n))
            delays_s.append(link.until(lambda n=n: host.column(f"SELECT 1 FROM defects WHERE number = {n}")))
        assert link.outbox.pictures and not link.problems
    return delays_s
