"""Commands and jobs, down a simulated line."""

import hashlib
import random

import pytest

from link.simulation import Link
from strikeoff_edge.errors import InputError
from strikeoff_host.ingest.orders import Order

JOB = random.Random(0).randbytes(200_000)


@pytest.fixture
def link(host):
    link = Link(host)
    link.until(lambda: link.host_end.unit)
    return link


def give(host, data=None, digest=None, timeout_s=1000):
    order = Order("ticket", "unit", {"command": "go"}, timeout_s)
    if data is not None:
        (host.state.subfolder("outgoing") / order.ticket).write_bytes(data)
        digest = digest or hashlib.sha256(data).digest()
    host.units.command(order, digest)
    return order


def next_command(link):
    taken = []
    link.until(lambda: taken.extend(link.inbox.take()) or taken)
    (command,) = taken
    return command


@pytest.mark.parametrize("data", [None, JOB, b""], ids=["plain", "job", "empty file"])
def test_a_command_is_done_once_though_its_answer_is_lost(host, link, data):
    order = give(host, data)
    command = next_command(link)
    assert command.body == {"command": "go"} and (command.file and link.store[command.file]) == data
    link.down.queued.clear()
    link.inbox.reply(command, {"roll": 7})
    link.inbox.unsent.clear()
    link.restart_unit_end()
    link.until(lambda: order.finished)
    assert (order.outcome()["state"], order.result) == ("done", {"roll": 7})
    assert link.inbox.take() == [] and link.store.used() == 0
    assert not list(host.state.subfolder("outgoing").iterdir())


def test_a_refusal_comes_back(host, link):
    order = give(host)
    link.inbox.reply(next_command(link), error="no such job")
    link.until(lambda: order.finished)
    assert (order.outcome()["state"], order.error) == ("failed", "unit: no such job")


def test_a_command_is_not_repeated_to_a_unit_that_has_restarted(host, link):
    order = give(host)
    next_command(link)
    link.restart_unit()
    link.until(lambda: order.finished)
    assert "restarted" in order.error and link.inbox.take() == []


def test_a_job_resumes_after_a_restart_and_arrives_whole(host, link):
    order = give(host, JOB)
    link.until(lambda: link.store.used() > 150_000)
    assert link.inbox.take() == [] and order.outcome()["sent_bytes"] > 150_000
    link.restart_unit()
    command = next_command(link)
    assert link.store[command.file] == JOB
    assert link.down.carried < 1.3 * len(JOB)


def test_a_kept_part_that_was_damaged_is_fetched_again(host, link):
    give(host, JOB)
    link.until(lambda: link.store.used() > 50_000)
    name = link.store.largest()
    link.store[name] = bytes(link.store.size(name))
    link.restart_unit()
    command = next_command(link)
    assert link.store[command.file] == JOB


def test_a_job_that_fails_its_check_is_never_handed_over(host, link):
    order = give(host, JOB, digest=bytes(32))
    link.until(lambda: order.finished)
    assert "nothing changed" in order.error and link.inbox.take() == [] and link.store.used() == 0


def test_a_job_waits_for_room_on_the_card(host, link):
    link.store.capacity = 1000
    give(host, JOB)
    link.wait(5)
    assert link.inbox.take() == []
    link.store.capacity = 10**6
    command = next_command(link)
    assert link.store[command.file] == JOB


def test_a_command_that_has_timed_out_is_never_sent(host, link):
    order = give(host, timeout_s=-1)
    host.units.orders.expire()
    link.wait(1)
    assert "not delivered" in order.error and link.inbox.take() == []


def test_a_command_to_an_absent_unit_is_refused_at_once(host):
    with pytest.raises(InputError, match="unit is not connected"):
        give(host)
