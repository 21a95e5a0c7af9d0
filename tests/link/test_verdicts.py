"""MicroPython, fed recorded evidence, reaches CPython's verdicts and delivers them over a pty to the real host."""

import json
from dataclasses import asdict

from link.processes import column, host_thread, micropython, null_modem, rows
from strikeoff_edge import Inspector
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.inspection.evidence import job_facts
from strikeoff_edge.sources.simulator import small_range, write_job
from strikeoff_edge.teach.teaching import teach
from strikeoff_firmware.diagnosis.diagnose import Diagnosis

FAULTS = [("misfit", 2), ("stick_in", 1), ("stain", None), ("off_shade", 3), ("seam", None), ("missing", 4)]


def plain(value):
    """As JSON would carry it, without pictures, and with floats to a precision that any Python gives."""
    text = json.dumps(value, default=lambda picture: None)
    return json.loads(
        text,
        parse_float=lambda digits: round(float(digits), 9),
        object_hook=lambda record: {key: each for key, each in record.items() if key != "picture"},
    )


def record(folder, seed, faults):
    """Inspects a run on CPython. Returns the file of its evidence, and its report."""
    line, evidence = small_range(seed=seed), []
    job = teach(read_job_file(write_job(line, folder)), line.frames(8))
    inspector = Inspector(job, on_evidence=evidence.append)
    for kind, screen in faults:
        fault = line.start(kind, screen=screen)
        frames = line.frames(8)
        line.put_right(fault)
        for frame in frames + line.frames(8):
            inspector.feed(frame)
    head = {"job": job_facts(job), "settings": asdict(job.settings), "end_um": max(e["to_um"] for e in evidence)}
    (file := folder / "evidence.jsonl").write_text("".join(json.dumps(plain(e)) + "\n" for e in [head, *evidence]))
    return file, inspector.finish()


def replay(recording):
    head, *frames = map(json.loads, recording.read_text().splitlines())
    diagnosis = Diagnosis(head["job"], head["settings"])
    return [event for evidence in frames for event in diagnosis.feed(evidence)] + diagnosis.close(head["end_um"])


def test_micropython_reaches_the_same_verdicts_and_delivers_them(db, tmp_path):
    recording, report = record(tmp_path, 0, FAULTS)
    delivered = []
    with null_modem() as (near, far), host_thread(db, (near,)) as host:
        host._committer._announce = lambda _, event: delivered.append(event)
        with micropython("diagnosing_unit.py", far, tmp_path / "spool", recording) as unit:
            assert unit.wait(timeout=120) == 0
    assert len({defect["kind"] for defect in report["defects"]}) >= 4
    assert plain(delivered) == plain([event | {"run": "run"} for event in replay(recording)])
    stored = rows(db, "SELECT kind, screen, remedy FROM defects WHERE state != 'withdrawn' ORDER BY start_mm")
    found = sorted(report["defects"], key=lambda defect: defect["start_mm"])
    assert stored == [(defect["kind"], defect["screen"], defect["remedy"]) for defect in found]
    assert column(db, "SELECT message FROM link_incidents") == []
