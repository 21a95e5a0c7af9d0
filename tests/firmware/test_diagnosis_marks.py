"""Spots, lines, seams and the lens."""

import gc

from cloth import FRAME_UM, FRAMES_A_TURN, TURN_UM, Cloth, mark, reading

STICK_IN = mark(1500, lack=(2,))
FAINT = dict(STICK_IN, strong=False)


def line(*screens, **more):
    return dict(mark(8000, lack=screens, width_um=1000, length_um=100_000), **more)


def test_a_large_spot_is_raised_at_once_and_is_the_cloth_s_if_it_stays_away():
    cloth = Cloth().frames(1, marks=[mark()]).frames(1)
    assert cloth.states() == ["raised"]
    (defect,) = cloth.turns(3).defects()
    assert (defect["kind"], defect["category"], defect["screen"], defect["state"]) == ("stain", "III", None, "cleared")
    assert (defect["x_mm"], defect["size_mm"]) == (100, [4, 4]) and abs(defect["start_mm"] - 80) <= 2
    assert defect["confidence"] > cloth.events[0]["confidence"]


def test_a_large_spot_that_comes_back_is_given_to_its_screen():
    for spot, first, kind in ((mark(lack=(2,)), "resist", "stick_in"), (mark(extra=(2,)), "stain", "screen_damage")):
        cloth = Cloth().turns(1, spot)
        assert cloth.verdicts() == [(first, None)]
        assert cloth.turns(1, spot).verdicts() == [(kind, 2)]
        hypotheses = cloth.defects()[0]["hypotheses"]
        assert hypotheses["II" if kind == "stick_in" else "I"][1] > 0.99 and cloth.defects()[0]["count"] == 2


def test_spots_at_the_tolerances_are_raised_and_much_smaller_ones_not():
    for size_um, count in ((6000, 1), (3000, 0)):
        assert len(Cloth(single_spot_mm=6).turns(1, mark(size_um)).defects()) == count
    for size_um, count in ((2000, 1), (600, 0)):
        assert len(Cloth(single_spot_mm=6, recurring_spot_mm=2).turns(6, mark(size_um, (1,))).defects()) == count


def test_a_faint_spot_needs_more_revolutions_and_dates_from_the_first():
    assert Cloth().turns(2, STICK_IN).verdicts() == [("stick_in", 2)]
    cloth = Cloth().turns(2, FAINT)
    assert cloth.events == []
    assert cloth.turns(3, FAINT).verdicts() == [("stick_in", 2)] and cloth.defects()[0]["start_mm"] <= 80


def test_a_faint_spot_survives_one_miss_but_not_many():
    assert Cloth().turns(2, FAINT).turns(1).turns(3, FAINT).defects()[0]["start_mm"] <= 80
    cloth = Cloth()
    for _ in range(6):
        cloth.turns(1, FAINT).turns(5)
    assert cloth.events == []


def test_spots_elsewhere_on_the_screen_do_not_add_up():
    around, across = Cloth(), Cloth()
    for turn in range(6):
        around.turns(1, dict(FAINT, y_um=20_000 * turn))
        across.turns(1, mark(1500, lack=(2,), x_um=20_000 * turn))
    assert around.events == across.events == []


def test_a_wiped_screen_clears_and_the_defect_ends_at_its_last_mark():
    cloth = Cloth().turns(4, STICK_IN).turns(1)
    assert "cleared" not in cloth.states()
    (defect,) = cloth.turns(6).defects()
    assert defect["state"] == "cleared" and abs(defect["end_mm"] - (3 * TURN_UM / 1000 + 80)) < 2


def test_cloth_that_was_not_seen_is_no_miss():
    cloth = Cloth().turns(3, STICK_IN)
    cloth.at_um += 20 * TURN_UM - FRAME_UM
    assert cloth.frames(1).turns(2, STICK_IN).close().verdicts() == [("stick_in", 2)]
    assert cloth.states()[-1] == "closed"


def test_a_miscounted_repeat_keeps_the_same_defect():
    cloth = Cloth().turns(3, STICK_IN).frames(1, sure=False).frames(FRAMES_A_TURN // 2 - 1).turns(8, STICK_IN)
    assert cloth.verdicts() == [("stick_in", 2)] and "cleared" not in cloth.states()


def test_a_spot_in_two_overlapping_frames_is_one():
    cloth = Cloth().frames(1, marks=[mark(y_um=150_000)])
    cloth.at_um -= 30_000
    assert cloth.frames(1, marks=[mark(y_um=20_000)]).turns(2).verdicts() == [("stain", None)]


def test_priors_settle_a_spot_that_two_screens_explain():
    for priors, screen in (([1, 5, 1], 2), ([1, 1, 5], 3)):
        (defect,) = Cloth(priors=priors).turns(3, mark(1500, lack=(2, 3))).defects()
        assert defect["screen"] == screen and 0.6 < defect["confidence"] < 0.9


def test_a_mark_in_the_last_frame_is_not_lost():
    assert Cloth().frames(1, marks=[mark()]).close().verdicts() == [("stain", None)]


def test_a_line_in_one_colour_is_a_streak_once_it_outlasts_a_revolution():
    cloth = Cloth().frames(FRAMES_A_TURN - 1, marks=[line(1)])
    assert ("streak", 1) not in cloth.verdicts()
    assert cloth.frames(2 * FRAMES_A_TURN, marks=[line(1)]).verdicts() == [("streak", 1)]
    assert cloth.turns(5).states()[-1] == "cleared" and cloth.defects()[0]["x_mm"] == 100


def test_a_line_that_ends_within_a_revolution_is_a_scrimp():
    assert Cloth().frames(2, marks=[line(1)]).turns(4).verdicts() == [("scrimp", None)]


def test_a_wandering_line_through_every_colour_is_one_scrimp():
    cloth = Cloth()
    for step in range(10):
        cloth.frames(1, marks=[line(bare=0.0, pale=True, across_um=100_000 + 1500 * step)])
    assert cloth.verdicts() == [("scrimp", None)]


def test_a_broad_shallow_line_is_glue():
    broad = line(bare=0.0, pale=True, width_um=9000, depth=0.3)
    assert Cloth().frames(4, marks=[broad]).verdicts() == [("glue", None)]


def test_pale_spots_all_round_one_column_are_one_streak():
    assert Cloth().frames(3 * FRAMES_A_TURN, marks=[mark(lack=(3,))]).verdicts() == [("streak", 3)]


def test_a_seam_is_logged_once():
    seam = mark(cause="seam", width_um=300_000, length_um=10_000)
    cloth = Cloth().frames(1, marks=[dict(seam, y_um=150_000)]).frames(1, marks=[dict(seam, y_um=5000)]).turns(2)
    assert cloth.verdicts() == [("seam", None)] and cloth.states() == ["raised", "cleared"]


def test_a_seam_in_a_restless_screen_s_colour_is_a_seam_unless_it_lies_by_that_screen_s_shapes():
    seam = mark(extra=(2,), cause="seam", width_um=300_000, length_um=7000, solid=False)
    for beside, verdicts in (([], [("seam", None)]), ([1], [])):
        cloth = Cloth().frames(1, marks=[dict(seam, beside=beside)], restless=[1]).frames(4, restless=[1])
        assert cloth.turns(2).verdicts() == verdicts


def test_a_mark_that_stays_in_the_picture_is_on_the_lens():
    cloth = Cloth().frames(20, marks=[mark()])
    assert cloth.notices() == [("dirty_lens", "raised")] and cloth.defects() == []
    assert cloth.frames(1, marks=[mark(), mark(x_um=30_000)]).frames(100).verdicts() == [("stain", None)]
    assert cloth.notices()[1:] == [("dirty_lens", "cleared")]


def test_a_screen_s_mark_is_not_the_lens_when_frames_keep_step_with_it():
    cloth = Cloth().turns(8, mark(extra=(1,)))
    assert cloth.notices() == [] and cloth.verdicts() == [("screen_damage", 1)]


def held_by(cloth):
    """Bytes on MicroPython, and containers on CPython."""
    cloth.events = []
    gc.collect()
    return gc.mem_alloc() if hasattr(gc, "mem_alloc") else reachable(cloth.diagnosis)


def reachable(root):
    seen, queue = set(), [root]
    for each in queue:
        if id(each) not in seen and not callable(each):
            seen.add(id(each))
            queue += gc.get_referents(each)
    return len(seen)


def storm(frame, count):
    """Stains and pale lines, strewn so widely that few meet."""
    for number in range(count):
        seed = (frame * count + number) ** 2 * 48271 % 2147483647
        place = {"x_um": 200_000 + seed % 50_000_000, "y_um": seed // 1000 % FRAME_UM}
        yield mark(**place) if number % 3 else mark(4000, (1,), width_um=1000, length_um=30_000, **place)


def test_a_long_storm_takes_bounded_memory_ends_every_defect_and_keeps_a_known_fault():
    cloth, open_ids, held = Cloth().turns(3, STICK_IN), set(), []
    for frame in range(120):
        marks = list(storm(frame, 30)) + ([] if frame % FRAMES_A_TURN else [STICK_IN])
        for event in cloth.frames(1, marks=marks).events:
            assert (event["id"] in open_ids) != (event["state"] == "raised")
            (open_ids.add if event["state"] in ("raised", "updated") else open_ids.remove)(event["id"])
        cloth.events = []
        held += [held_by(cloth)] if frame in (39, 119) else []
    assert held[1] < 1.2 * held[0] and 1 in open_ids
    ended = [event["id"] for event in cloth.close().events if event["state"] in ("cleared", "closed", "withdrawn")]
    assert not open_ids - set(ended)


def held_after_storm(marks_a_frame):
    cloth = Cloth()
    for frame in range(8):
        cloth.frames(1, marks=list(storm(frame, marks_a_frame))).events = []
    return held_by(cloth.frames(2))


def test_a_denser_storm_leaves_no_more_in_memory():
    assert held_after_storm(120) < 1.15 * held_after_storm(60)


def test_a_tremor_of_a_screen_at_fault_does_not_hide_a_lone_blot():
    cloth, misfit = Cloth(), {1: reading(900)}
    cloth.frames(8, misfit).frames(1, misfit, [mark(extra=(1,))], restless=[0]).frames(10, misfit)
    assert cloth.close().verdicts() == [("misfit", 1), ("stain", None)]


def test_a_blot_where_a_screen_moved_is_its_symptom_unless_it_is_far_thicker_than_the_move():
    for moved_um, others in ((3000, []), (500, [("stain", None)])):
        for before in (0, 8):
            cloth, misfit = Cloth(), {1: reading(moved_um)}
            cloth.frames(before, misfit).frames(1, misfit, [mark(extra=(1,))], restless=[0], moved=[0])
            assert cloth.frames(10, misfit).close().verdicts() == [("misfit", 1)] + others


def test_a_spot_that_comes_back_while_its_screen_is_restless_stays_one_defect():
    cloth, spot = Cloth(), mark(lack=(2,))
    cloth.turns(1, spot).frames(1, marks=[spot], restless=[1]).frames(3).turns(2, spot)
    assert cloth.close().verdicts() == [("stick_in", 2)]


def test_a_streak_that_unsettles_its_own_screen_is_one_streak():
    cloth, piece = Cloth(), mark(lack=(2,), width_um=1500, length_um=9000, solid=False, near=[1])
    cloth.frames(2, marks=[piece]).frames(12, marks=[piece], restless=[1])
    assert cloth.close().verdicts() == [("streak", 2)]


def test_a_blot_that_waited_on_a_restless_screen_is_not_lost_between_long_frames():
    cloth = Cloth()
    for number in range(5):
        span = {"from_um": number * 400_000, "to_um": (number + 1) * 400_000}
        cloth.at_um = span["from_um"]
        cloth.frames(1, marks=[mark(extra=(1,))] * (number == 1), restless=[0] * (number == 1), **span)
    assert cloth.close().verdicts() == [("stain", None)]
