"""Events and parcels over a simulated line."""

import json
import random
import sqlite3

import pytest

from link.simulation import Link, alarm, alarm_delays_s, health, numbered, ordeal
from strikeoff_firmware.link import handshake
from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.framing import encode


@pytest.mark.parametrize("seed", [1, 2])
def test_exactly_once_and_in_order_through_every_fault(db, seed):
    numbers, incidents, dealt = ordeal(db, 3000, seed)
    assert numbers == list(range(3000))
    assert set(incidents) <= {"clock"}
    assert len(dealt) >= 7


def test_an_alarm_passes_a_backlog_of_pictures_within_a_second(db):
    assert max(alarm_delays_s(db, 115200, 10)) < 0.7


def test_at_9600_baud_alarms_health_and_pictures_all_get_through(host):
    link = Link(host, 9600)
    for n in range(3):
        link.outbox.add_event(alarm(n))
        link.outbox.add_picture("run", n, random.Random(n).randbytes(5000))

    def delivered():
        link.outbox.set_health(health())
        return link.outbox.empty()

    assert link.until(delivered) < 60
    assert host.column("SELECT jpeg FROM pictures") == [random.Random(n).randbytes(5000) for n in range(3)]
    assert host.units.live["unit"].health == health()
    assert not link.problems


@pytest.mark.parametrize("restart", ["restart_unit", "restart_host_end"])
def test_a_teaching_frame_resumes_and_lands_whole(host, restart):
    link, data = Link(host), random.Random(0).randbytes(300_000)
    link.outbox.add_frame("../batch", "1.png", data)
    link.until(lambda: link.up.carried > 200_000)
    assert not host.state.frames("unit", "../batch").exists()
    getattr(link, restart)()
    link.drain()
    (file,) = (host.state.path / "frames" / "unit").glob("*/*")
    assert file == host.state.frames("unit", "../batch") / "1.png" and file.read_bytes() == data
    assert link.up.carried < 380_000


def test_a_picture_interrupts_a_teaching_frame(host):
    link = Link(host, 115200)
    link.outbox.add_frame("batch", "1.png", bytes(200_000))
    link.wait(2)
    link.outbox.add_event(alarm(1))
    link.outbox.add_picture("run", 1, b"jpeg")
    assert link.until(lambda: host.column("SELECT 1 FROM pictures")) < 2
    link.drain()
    assert (host.state.frames("unit", "batch") / "1.png").read_bytes() == bytes(200_000)


def test_a_picture_that_rotted_on_the_card_is_reported_and_not_stored(host):
    link = Link(host)
    link.outbox.add_event(alarm(1))
    link.outbox.add_picture("run", 1, b"jpeg")
    (name,) = [name for name in link.store.names() if name.startswith("picture")]
    link.store[name] = link.store[name][:-1] + b"!"
    link.drain()
    assert host.incidents() == ["torn"] and not host.column("SELECT 1 FROM pictures")


@pytest.mark.parametrize(
    "event",
    [{"type": "unheard of"}, {"type": "defect"}, {}, {"type": "outbox"}, numbered(5) | {"reason": "\ud800"}],
)
def test_an_event_that_cannot_be_stored_is_quarantined_and_blocks_nothing(host, event):
    link = Link(host)
    for each in (numbered(0), event, numbered(1)):
        link.outbox.add_event(each)
    link.drain()
    assert host.numbers() == [0, 1] and host.incidents() == ["quarantine"]
    assert json.loads(host.column("SELECT payload FROM link_incidents")[0]) == event


@pytest.mark.parametrize(
    "text", [b'{"speed":nan}', b"[]", b'{"a":' + b"[" * 500 + b"]" * 500 + b"}", b"[" * 50000], ids=len
)
def test_unreadable_health_is_ignored(host, text):
    link = Link(host)
    link.outbox.health = text
    link.wait(2)
    assert link.outbox.health is None and host.units.live["unit"].health is None and not link.problems


def test_not_a_number_is_stored_as_null(host):
    link = Link(host)
    link.outbox.add_event(alarm(1) | {"confidence": float("nan")})
    link.drain()
    assert host.column("SELECT confidence FROM defects") == [None]


def test_a_disk_that_fills_in_mid_batch_quarantines_nothing(host):
    link = Link(host)
    for n in range(1000):
        link.outbox.add_event(numbered(n))
    host.writer.db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(sqlite3.OperationalError, match="full"):
        link.drain()
    host.writer.db.execute("PRAGMA max_page_count = 1000000")
    link.drain()
    assert host.numbers() == list(range(1000)) and host.incidents() == []


def test_a_cloned_card_loses_nothing_and_repeats_nothing(host):
    original = Link(host)
    original.outbox.add_event(numbered(0))
    clone = Link(host, store=original.store.clone())
    original.restart_unit()
    for link, numbers in ((original, (1, 2, 3)), (clone, (4, 5))):
        for n in numbers:
            link.outbox.add_event(numbered(n))
        link.drain()
    assert host.numbers() == list(range(6)) and host.incidents() == []


def test_a_record_that_rotted_is_a_recorded_gap(host):
    link = Link(host)
    for n in range(3):
        link.outbox.add_event(numbered(n))
    name = link.store.largest()
    link.store[name] = link.store[name].replace(b'"start_mm":1', b'"start_mm":7')
    link.restart_unit()
    link.drain()
    assert host.numbers() == [0, 2] and host.incidents() == ["gap", "torn"]


def test_events_take_the_hosts_time_whatever_the_units_clock_says(host):
    link = Link(host)
    happened_s = host.clock.wall_ms() / 1000
    link.outbox.add_event(numbered(0))
    link.clock.now_ms += 3_600_000
    host.clock.now_ms += 3_600_000
    link.restart_unit()
    link.drain()
    assert host.column("SELECT time_s FROM uninspected") == [pytest.approx(happened_s, abs=0.1)]


def test_an_event_from_1970_is_stored_now_and_the_doubt_recorded(host):
    link = Link(host)
    link.outbox.add_event(numbered(0))
    link.clock.boot += 1
    link.restart_unit()
    link.drain()
    assert host.column("SELECT time_s FROM uninspected") == [pytest.approx(host.clock.wall_ms() / 1000, abs=1)]
    assert host.incidents() == ["clock"]


@pytest.mark.parametrize(
    ("name", "key", "problem"),
    [
        ("unit", b"", "needs a key"),
        ("unit", b"w" * 32, "another key"),
        ("other", b"k" * 32, "no key for this unit"),
        ("bad\nname", b"k" * 32, "name"),
    ],
)
def test_a_closed_link_says_why_it_refuses(host, name, key, problem):
    host.units.keys.save("unit", (b"k" * 32).hex())
    link = Link(host, name=name, key=key, key_needed=True)
    link.outbox.add_event(numbered(0))
    link.wait(0.2)
    assert problem in link.problems[0]
    assert host.numbers() == [] and not host.units.live


def test_another_version_is_refused_in_words(host):
    link = Link(host)
    link.up.arrived += encode(bytes((2, p.HELLO)) + b"laid out anyhow")
    link.wait(0.1)
    assert link.problems[0] == handshake.REFUSALS[handshake.OTHER_VERSION]


def test_a_recording_of_a_whole_session_is_worthless(host):
    host.units.keys.save("unit", (b"k" * 32).hex())
    link, recording = Link(host, key=b"k" * 32, key_needed=True), bytearray()
    link.up.spoil = lambda data: recording.extend(data) or data
    link.outbox.add_event(numbered(0))
    link.drain()
    link.restart_host_end()
    link.up.arrived += recording
    link.host_end.read()
    assert link.host_end.name == "unit" and link.host_end.unit is None and not link.host_end.pending


def test_a_unit_that_ignores_the_window_is_cut_off_before_memory_grows(host):
    link = Link(host, 10**8)
    link.until(lambda: link.host_end.unit)
    link.host_end.committed = lambda marks: None
    link.outbox.next_event = lambda: p.pack_message(p.EVENT, bytes(8), 1, p.AGE, 0) + bytes(60000)
    link.until(lambda: link.problems)
    assert "without waiting" in link.problems[0]
