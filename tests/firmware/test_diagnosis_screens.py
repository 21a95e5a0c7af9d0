"""Faults of a whole screen: tolerances, and the life of an episode."""

from cloth import FRAME_UM, TOLERANCES, TURN_UM, Cloth, mark, reading, shade

MISFIT = {3: reading(450, 1160)}


def test_sound_cloth_raises_nothing():
    assert Cloth().turns(5).close().events == []


def test_a_misfit_is_raised_once_and_cleared_once():
    cloth = Cloth().frames(5).frames(10, MISFIT).turns(3).close()
    assert [state for state in cloth.states() if state != "updated"] == ["raised", "cleared"]
    (defect,) = cloth.defects()
    assert (defect["kind"], defect["category"], defect["screen"], defect["screen_name"]) == ("misfit", "I", 3, "sky")
    assert (defect["start_mm"], defect["end_mm"]) == (5 * FRAME_UM / 1000, 15 * FRAME_UM / 1000)
    assert defect["offset_mm"] == [0.45, 1.16] and defect["confidence"] > 0.9
    assert defect["remedy"] == "Station 3 (sky): advance 1.2 mm and move 0.45 mm toward the operator side"


def test_a_fault_that_comes_back_is_a_new_defect():
    cloth = Cloth().frames(4, MISFIT).turns(3).frames(4, MISFIT).close()
    assert [defect["state"] for defect in cloth.defects()] == ["cleared", "closed"]
    assert cloth.defects()[1]["end_mm"] == cloth.at_um / 1000


def test_a_partial_correction_updates_the_remedy():
    cloth = Cloth().frames(6, MISFIT).frames(3, {3: reading(0, -500)})
    (defect,) = cloth.defects()
    assert (defect["state"], defect["remedy"]) == ("updated", "Station 3 (sky): retard 0.50 mm")


def test_a_steady_fault_sends_few_events_but_says_how_far_it_reaches():
    cloth = Cloth().frames(1000, MISFIT)
    assert len(cloth.events) < 40 and cloth.defects()[0]["end_mm"] > 0.8 * cloth.at_um / 1000


def test_one_odd_frame_raises_nothing_and_one_good_frame_clears_nothing():
    assert Cloth().frames(3).frames(1, {1: reading(400)}).turns(2).events == []
    cloth = Cloth().frames(4, MISFIT).frames(1).frames(4, MISFIT)
    assert cloth.verdicts() == [("misfit", 3)] and "cleared" not in cloth.states()


def test_frames_that_do_not_show_the_screen_clear_nothing():
    cloth = Cloth().frames(4, {1: reading(900), 2: shade(6)}).frames(20, {1: {}, 2: {}})
    assert len(cloth.defects()) == 2 and "cleared" not in cloth.states()


def test_a_fault_at_the_tolerance_is_raised_and_none_at_half_of_it():
    for share, count in ((1, 1), (0.5, 0)):
        for misfit_mm, delta_e in ((0.3, 3), (1.0, 6)):
            size_um = int(1000 * share * misfit_mm)
            offsets = [reading(size_um), reading(0, -size_um), reading(-0.6 * size_um, 0.8 * size_um)]
            for each in offsets + [shade(share * delta_e)]:
                assert len(Cloth(misfit_mm=misfit_mm, delta_e=delta_e).frames(8, {2: each}).defects()) == count


def test_a_reading_that_hovers_at_the_tolerance_is_one_defect():
    cloth = Cloth().frames(3, {1: reading(310)})
    for _ in range(4):
        cloth.frames(8, {1: reading(230)}).frames(3, {1: reading(310)})
    assert cloth.verdicts() == [("misfit", 1)]


def test_a_wider_tolerance_clears_at_once():
    cloth = Cloth().frames(4, {1: reading(400)})
    cloth.diagnosis.configure(dict(TOLERANCES, misfit_mm=1.0))
    assert cloth.frames(8, {1: reading(400)}).states()[-1] == "cleared"


def test_a_diagonal_counts_only_beyond_its_doubt():
    assert Cloth().frames(6, {1: reading(0, 0, 1200)}).defects()[0]["diagonal_mm"] == 1.2
    assert Cloth().frames(6, {1: reading(0, 0, 1200, diagonal_doubt_um=1500)}).defects() == []


def test_drift_is_a_notice_before_it_is_a_fault():
    cloth = Cloth().frames(12, {2: reading(0, 220)})
    assert cloth.notices() == [("drift", "raised")] and cloth.defects() == []
    assert cloth.events[0]["message"].endswith("advance 0.22 mm") and cloth.diagnosis.judges[1].state == "drifting"
    assert cloth.frames(4).notices()[1:] == [("drift", "cleared")]


def test_each_state_of_a_screen_has_its_kind_and_category():
    for kind, category in (("missing", "II"), ("scabby", "II"), ("mottled", "II"), ("smear", "I")):
        (defect,) = Cloth().frames(4, {2: reading(state=kind)}).defects()
        assert (defect["kind"], defect["category"], defect["screen"]) == (kind, category, 2)


def test_paste_running_out_stays_one_defect():
    cloth = Cloth().frames(4, {2: shade(5.0)})
    assert "lighter, delta E 5.0" in cloth.defects()[0]["remedy"]
    (defect,) = cloth.frames(8, {2: reading(state="missing")}).defects()
    assert (defect["kind"], defect["shade"], defect["start_mm"]) == ("missing", None, 0)


def test_every_colour_off_shade_is_the_wrong_job():
    cloth = Cloth().frames(3, {1: shade(9)}).frames(6, {screen: shade(9) for screen in (1, 2, 3)})
    assert cloth.defects() == [] and cloth.turns(1).notices() == [("wrong_job", "raised"), ("wrong_job", "cleared")]


def test_print_that_matches_nowhere_for_long_is_the_wrong_job():
    diagnosis = Cloth().diagnosis
    assert diagnosis.lost(FRAME_UM, FRAME_UM) == []
    assert [event["code"] for event in diagnosis.lost(5 * TURN_UM, 5 * TURN_UM)] == ["wrong_job"]
    assert [event["state"] for event in diagnosis.close(5 * TURN_UM)] == ["cleared"]


def test_the_witness_gives_both_hypotheses_and_one_picture():
    witness = {"changed": [-9, -9, 0], "position": [1, 3, 0], "colour": [0, 0, 0], "picture": "crop"}
    cloth = Cloth(priors=[2, 1, 1], stations=[2, 1, 3]).frames(8, MISFIT, witness={"2": witness}).close()
    hypotheses = cloth.defects()[0]["hypotheses"]
    assert hypotheses["I"][2] > 0.99 and hypotheses["II"] == [0.25, 0.75, 0]
    assert hypotheses["published"] == [0.25, 0.5, 0.25]
    assert [event["picture"] for event in cloth.events if "picture" in event] == ["crop"]


def test_a_missing_screen_takes_its_own_marks_with_it():
    cloth = Cloth().turns(1).frames(1, marks=[mark(lack=(2,))]).frames(1)
    assert cloth.verdicts() == [("resist", None)]
    cloth.frames(12, {2: reading(state="missing")}, [mark(lack=(2,))])
    assert cloth.verdicts() == [("missing", 2)]


def test_askew_and_bowed_cloth_blame_no_screen():
    assert Cloth().frames(6, skew=-0.03).verdicts() == [("crooked", None)]
    assert Cloth().frames(6, bow=0.03).turns(2).states()[-1] == "cleared"
    assert Cloth().frames(6, skew=0.002, bow=0.002).events == []
