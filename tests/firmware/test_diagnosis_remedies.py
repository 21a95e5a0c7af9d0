from cloth import NAMES

from strikeoff_firmware.diagnosis.remedies import KINDS, Adviser
from strikeoff_firmware.diagnosis.rounding import nearest


def adviser(**settings):
    return Adviser(NAMES, True, settings)


def test_a_late_screen_advances_unless_the_range_is_the_other_way_round():
    for reverse, late, early in ((False, "advance", "retard"), (True, "retard", "advance")):
        for side in ("left", "right"):
            moves = adviser(advance_reversed=reverse, operator_side=side).moves
            assert (moves(0, 1.26, 0), moves(0, -0.4, 0)) == (late + " 1.3 mm", early + " 0.40 mm")


def test_a_screen_that_prints_too_far_right_moves_left():
    for side, left, right in (("left", "toward", "away from"), ("right", "away from", "toward")):
        for reverse in (False, True):
            moves = adviser(advance_reversed=reverse, operator_side=side).moves
            assert moves(0.5, 0, 0) == "move 0.50 mm %s the operator side" % left
            assert moves(-2, 0, 0) == "move 2.0 mm %s the operator side" % right


def test_the_diagonal_is_put_right_at_the_end_far_from_the_operator():
    # A positive diagonal is late at the right of the picture.
    for side, reverse, positive, negative in (
        ("left", False, "advance", "retard"),
        ("right", False, "retard", "advance"),
        ("left", True, "retard", "advance"),
        ("right", True, "advance", "retard"),
    ):
        moves = adviser(advance_reversed=reverse, operator_side=side).moves
        assert moves(0, 0, 0.8) == positive + " the far end 0.80 mm on the diagonal"
        assert moves(0, 0, -0.8) == negative + " the far end 0.80 mm on the diagonal"


def test_moves_within_the_screen_s_play_are_left_out():
    assert adviser().moves(0.01, 0.6, -0.02) == "advance 0.60 mm"


def test_a_screen_is_named_by_its_station_in_this_run():
    assert adviser().who(2) == "Station 2 (rose)"
    assert adviser(stations=[4, 7, 1]).who(2) == "Station 7 (rose)"
    assert Adviser(NAMES, False, {}).who(2) == "The rose colour"


def test_every_kind_has_a_remedy_that_names_a_station_only_for_a_screen_s_fault():
    facts = {"offset_mm": [0, 0], "diagonal_mm": None, "x_mm": 12.3, "shade": "redder", "delta_e": 4.0}
    for kind, (category, _) in KINDS.items():
        remedy = adviser().remedy(dict(facts, kind=kind, screen=None if category == "III" else 1))
        assert remedy.startswith("Station 1 (navy): ") == (category != "III")
        assert len(remedy) > 20 and "{" not in remedy


def test_halves_round_up_on_every_python():
    assert [nearest(value, 1) for value in (0.25, 0.75, -0.25, 1.24)] == [0.3, 0.8, -0.2, 1.2]
