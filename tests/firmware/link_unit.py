"""A MicroPython unit for the host's tests: `link_unit.py DEVICE SPOOL KEY`. It sends each job back as a frame."""

import sys
from binascii import unhexlify

from port import Unit

unit = Unit(sys.argv[1], sys.argv[2], "board", unhexlify(sys.argv[3]))
for n in range(300):
    unit.outbox.add_event({"type": "uninspected", "run": "Süd", "start_mm": n, "end_mm": n + 1, "reason": "dark"})
unit.outbox.set_health({"state": sys.implementation.name})
while True:
    unit.pump()
    for command in unit.inbox.take():
        unit.outbox.add_frame("echo", "job", unit.outbox.store.read(command.file, 0, 100_000))
        unit.inbox.reply(command, command.body)
