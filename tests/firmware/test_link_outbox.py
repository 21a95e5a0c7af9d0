import json

from fakes import Clock, Store, raises

from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.framing import encode
from strikeoff_firmware.link.outbox import Outbox


def opened(store, clock=None, limit_bytes=10**6):
    return Outbox(store, clock or Clock(), limit_bytes)


def drain(outbox):
    """Plays the host: returns (epoch, sequence, kind of time, time, event) for each."""
    taken = []
    while message := outbox.next_event():
        _, fields, text = p.unpack_message(message)
        taken.append(fields + (json.loads(text),))
        outbox.journal.acknowledge(fields[0], fields[1])
    return taken


def numbers(taken):
    return [each[4]["n"] for each in taken if "n" in each[4]]


def losses(taken, kind):
    return sum(each[4]["lost"][kind] for each in taken if "lost" in each[4])


def fill(outbox, count, start=0):
    for n in range(start, start + count):
        outbox.add_event({"n": n, "pad": "x" * 100})


def test_events_outlive_a_kill_and_go_once_acknowledged():
    store = Store()
    fill(opened(store), 500)
    outbox = opened(store)
    fill(outbox, 5, 500)
    taken = drain(outbox)
    assert numbers(taken) == list(range(505))
    assert [each[1] for each in taken] == list(range(1, 506))
    outbox.close()
    assert outbox.empty() and store.used() == 0
    outbox = opened(store)
    fill(outbox, 1)
    assert [each[1] for each in drain(outbox)] == [506]


def test_a_write_torn_at_any_byte_loses_only_itself_and_says_so():
    store = Store()
    outbox = opened(store)
    fill(outbox, 2)
    whole = store.used()
    fill(outbox, 1, 2)
    for cut in range(whole + 2, store.used()):
        torn = store.clone()
        name = torn.largest()
        torn[name] = torn[name][:cut]
        outbox = opened(torn)
        fill(outbox, 1, 3)
        taken = drain(outbox)
        assert numbers(taken) == [0, 1, 3]
        assert losses(taken, "damaged") == 1


def test_a_record_with_a_good_checksum_and_no_sense_does_not_jam_the_outbox():
    for record in (bytes(7) + b"\x02short", bytes(40), b"\xff" * 40):
        store = Store()
        fill(opened(store), 1)
        store.append(store.largest(), encode(record))
        outbox = opened(store)
        fill(outbox, 1, 1)
        taken = drain(outbox)
        assert numbers(taken) == [0, 1] and losses(taken, "damaged") == 1


def test_clones_share_the_identity_of_old_events_and_never_of_new():
    store = Store()
    fill(opened(store), 1)
    twins = opened(store.clone()), opened(store.clone())
    for twin in twins:
        fill(twin, 1, 1)
    first, second = drain(twins[0]), drain(twins[1])
    assert first[0][:2] == second[0][:2]
    assert first[1][:2] != second[1][:2]


def test_a_full_outbox_sheds_pictures_then_events_and_keeps_the_end_of_the_run():
    store = Store()
    outbox = opened(store, limit_bytes=20000)
    for n in range(10):
        outbox.add_picture("run", n, bytes(1500))
    fill(outbox, 100)
    assert 0 < len(outbox.pictures) < 10
    fill(outbox, 100, 100)
    outbox.add_event({"type": "run_end"})
    assert not outbox.pictures and store.used() <= 20100
    taken = drain(outbox)
    assert taken[-1][4] == {"type": "run_end"} and not outbox.empty()
    outbox.report_losses(at_once=True)
    taken += drain(outbox)
    kept = len(numbers(taken))
    assert kept > 100 and numbers(taken) == list(range(kept))
    assert (losses(taken, "pictures"), losses(taken, "events")) == (10, 200 - kept)
    assert outbox.empty()


def test_with_a_dead_card_events_still_reach_the_host():
    store = Store()
    outbox = opened(store)
    store.capacity = 0
    for start in range(0, 3000, 500):
        fill(outbox, 500, start)
        assert numbers(drain(outbox)) == list(range(start, start + 500))


def test_a_damaged_picture_is_counted_and_holds_up_no_other():
    store = Store()
    outbox = opened(store)
    outbox.add_picture("run", 1, b"a" * 200)
    outbox.add_picture("run", 2, b"b" * 100)
    name = store.largest()
    store[name] = store[name][:50]
    outbox = opened(store)
    assert outbox.pictures.oldest().read(0, 1000) == b"b" * 100
    outbox.report_losses()
    assert losses(drain(outbox), "damaged") == 1


def test_the_card_is_synced_only_for_what_the_host_has_not_taken_in_a_second():
    clock = Clock()
    outbox = opened(Store(), clock)
    due = []
    for _ in range(100):
        fill(outbox, 1)
        clock.now_ms += 100
        due.append(outbox.sync_due())
        drain(outbox)
        due.append(outbox.sync_due())
    assert not any(due)
    fill(outbox, 50)
    clock.now_ms += 1000
    assert outbox.sync_due() and not outbox.sync_due()


def test_events_are_dated_by_age_and_after_a_reboot_by_the_hosts_clock():
    store, clock = Store(), Clock(wall_offset_ms=5)
    outbox = opened(store, clock)
    fill(outbox, 1)
    outbox.host_offset_ms = 777
    fill(outbox, 1)
    clock.now_ms, clock.wall_offset_ms = 4000, 10**9
    assert [each[2:4] for each in drain(opened(store.clone(), clock))] == [(p.AGE, 4000)] * 2
    rebooted = opened(store, Clock(boot=2))
    assert [each[2:4] for each in drain(rebooted)] == [(p.BY_UNIT_CLOCK, 5), (p.BY_HOST_CLOCK, 777)]


def test_few_bytes_go_unacknowledged():
    outbox = opened(Store())
    fill(outbox, 1000)
    sent = 0
    while message := outbox.next_event():
        sent += len(message)
    assert p.MAX_UNSTORED_BYTES <= sent < 1.1 * p.MAX_UNSTORED_BYTES


def test_a_newer_outbox_is_refused():
    store = Store()
    store.append("outbox-version-2", b"")
    with raises(ValueError, "newer"):
        opened(store)
