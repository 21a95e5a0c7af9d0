"""A MicroPython unit that diagnoses recorded evidence: `diagnosing_unit.py DEVICE SPOOL RECORDING`.

The recording's first line has the job, the settings and where the run ends; each other is one frame's evidence.
"""

import json
import sys

from port import Unit

from strikeoff_firmware.diagnosis.diagnose import Diagnosis


def send(events):
    for event in events:
        event["run"] = "run"
        unit.outbox.add_event(event)
    unit.pump()


unit = Unit(sys.argv[1], sys.argv[2], "board")
with open(sys.argv[3]) as recording:
    head = json.loads(recording.readline())
    diagnosis = Diagnosis(head["job"], head["settings"])
    for line in recording:
        send(diagnosis.feed(json.loads(line)))
send(diagnosis.close(head["end_um"]))
while not unit.outbox.empty():
    unit.pump()
