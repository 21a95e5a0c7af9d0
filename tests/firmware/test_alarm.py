from strikeoff_firmware.alarm import LONGEST_SILENCE_MS, Alarm


def defect(number, state="raised", kind="misfit"):
    return {"type": "defect", "id": number, "state": state, "kind": kind}


def running(**policy):
    alarm = Alarm(**policy)
    alarm.tick(0, "inspecting", 0)
    return alarm


def watch(alarm, state="inspecting", length_mm=0):
    """Over one second: the outputs that stay on, and those that flash."""
    seen = []
    for _ in range(2):
        alarm.tick(500, state, length_mm)
        seen.append({name for name, on in alarm.outputs().items() if on})
    return sorted(seen[0] & seen[1]), sorted(seen[0] ^ seen[1])


def test_green_needs_a_first_inspected_frame():
    alarm = Alarm()
    assert watch(alarm, "searching") == ([], ["amber"])
    assert watch(alarm) == (["green"], [])


def test_a_fault_calls_until_acknowledged_and_stays_red_until_cleared():
    alarm = running()
    alarm.note(defect(1))
    assert watch(alarm) == (["horn"], ["red"])
    assert alarm.acknowledge() == [1]
    alarm.note(defect(1, "updated"))
    assert watch(alarm) == (["red"], [])
    assert alarm.acknowledge() == []
    alarm.note(defect(1, "cleared"))
    assert watch(alarm) == (["green"], [])


def test_acknowledging_one_fault_does_not_quiet_another():
    alarm = running()
    alarm.note(defect(1))
    alarm.note(defect(2))
    assert alarm.acknowledge(2) == [2]
    assert alarm.summary()["horn"] and alarm.summary()["unacknowledged"] == 1
    alarm.note(defect(1, "withdrawn"))
    assert not alarm.summary()["horn"]


def test_silence_expires():
    alarm = running()
    alarm.note(defect(1))
    alarm.silence(2500)
    assert watch(alarm) == ([], ["red"])
    assert alarm.summary()["silenced_s"] == 2
    alarm.tick(1500, "inspecting", 0)
    assert alarm.outputs()["horn"]
    alarm.silence(10 * LONGEST_SILENCE_MS)
    alarm.tick(LONGEST_SILENCE_MS, "inspecting", 0)
    assert alarm.outputs()["horn"]


def test_a_passing_mark_gets_a_lamp_and_calls_only_if_it_turns_out_to_recur():
    alarm = running()
    alarm.note(defect(1, kind="seam"))
    alarm.note(defect(1, "cleared", "seam"))
    assert watch(alarm) == (["amber", "green"], [])
    alarm.tick(5000, "inspecting", 0)
    assert alarm.level() == "ok"
    alarm.note(defect(2, kind="resist"))
    assert not alarm.outputs()["horn"]
    alarm.note(defect(2, "updated", "stick_in"))
    assert alarm.outputs()["horn"]


def test_notices_and_bands_warn_but_a_wrong_job_calls():
    alarm = running()
    alarm.note({"type": "notice", "code": "drift", "screen": 2, "state": "raised"})
    alarm.note({"type": "bands", "id": 1, "state": "raised"})
    alarm.note({"type": "notice", "code": "drift", "screen": 2, "state": "cleared"})
    assert alarm.level() == "warning"
    alarm.note({"type": "bands", "id": 1, "state": "cleared"})
    assert alarm.level() == "ok"
    alarm.note({"type": "notice", "code": "wrong_job", "screen": None, "state": "raised"})
    assert alarm.outputs()["horn"]
    assert alarm.acknowledge() == [] and not alarm.outputs()["horn"]


def test_a_moment_of_lost_lock_is_let_go_but_blindness_shows_and_stops_nothing():
    alarm = running(stop_after_mm=0)
    assert watch(alarm, "searching") == (["green"], [])
    alarm.tick(3000, "anything unknown", 0)
    assert watch(alarm, "camera_stall") == ([], ["amber"])


def test_the_range_is_stopped_only_if_asked_and_nobody_answers():
    never, asked = running(), running(stop_after_mm=20_000)
    for alarm in (never, asked):
        alarm.tick(0, "inspecting", 5000)
        alarm.note(defect(1))
        alarm.silence(60_000)
        assert "stop" not in watch(alarm, length_mm=24_999)[0]
    assert "stop" not in watch(never, length_mm=10**8)[0]
    assert "stop" in watch(asked, length_mm=25_000)[0]
    asked.acknowledge()
    assert watch(asked, length_mm=90_000) == (["red"], [])


def test_stop_when_blind_waits_for_sight_first_and_yields_to_the_button():
    alarm = Alarm(stop_when_blind=True)
    assert "stop" not in watch(alarm, "searching")[0]
    watch(alarm)
    alarm.tick(3000, "dark", 0)
    assert alarm.outputs()["stop"]
    alarm.acknowledge()
    assert watch(alarm, "dark") == ([], ["amber"])


def test_set_up_and_wash_neither_call_nor_stop():
    alarm = running(stop_after_mm=0, stop_when_blind=True)
    alarm.note(defect(1))
    for state in ("setup", "wash"):
        alarm.tick(10_000, state, 50_000)
        assert watch(alarm, state, 50_000) == (["amber"], [])
    alarm.note({"type": "run_end"})
    alarm.tick(10, "searching", 0)
    assert not alarm.outputs()["stop"] and not alarm.outputs()["green"]
    assert watch(alarm) == (["green"], [])
