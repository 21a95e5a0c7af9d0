"""A quick, seeded run of the fuzz target."""

import random

from link import fuzz
from link.simulation import Link, numbered


def test_mutated_conversations_leave_the_host_working(host):
    chance = random.Random(0)
    for seed in fuzz.seeds():
        for changes in range(6):
            data = bytearray(seed)
            for _ in range(changes):
                data[chance.randrange(1, len(data))] = chance.randrange(256)
            fuzz.one_input(host, bytes(data))
    link = Link(host)
    link.outbox.add_event(numbered(12345))
    link.drain()
    assert host.numbers()[-1] == 12345
