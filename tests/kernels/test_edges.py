import numpy as np
import pytest

from strikeoff_kernels.edges import build_probes, profile_index
from strikeoff_kernels.render import PrintModel, mix
from strikeoff_kernels.surprise import GAMMA, WHITE
from strikeoff_kernels.view import LEVEL_PEDESTAL

SIDE = 40
DYES = np.float32([(0.9, 0.6, 0.55), (0.55, 0.7, 0.9), (0.6, 0.6, 0.6)])
MODEL = PrintModel(DYES, np.float32(0.8 * np.eye(3)), 0.2, (0, 0))
Y, X = np.indices((SIDE, SIDE))


def ramp(distance):
    """A cover that rises over three pixels where the distance turns positive."""
    return np.clip(distance / 3 + 0.5, 0, 1)


def levels(covers):
    return WHITE * mix(MODEL, np.array(covers)) ** (1 / GAMMA)


def probe_at(covers, site):
    image = np.round(levels(covers) - LEVEL_PEDESTAL).astype(np.uint8)
    return build_probes(np.array([site]), np.uint8(np.round(255 * np.array(covers))), image, MODEL, 0.03)[0]


def read(probe, covers, site):
    """What its two filters make of this print."""
    seen = levels(covers).reshape(-1, 3)[profile_index(np.array([site]), (SIDE, SIDE))[0, 2:-2]]
    return [float((probe[name] * (seen - probe["profile"])).sum()) for name in ("shift_filter", "gap_filter")]


@pytest.mark.parametrize("along_web", [0, 1])
def test_a_lone_edge_shows_its_own_move(along_web):
    def printed(move):
        return [ramp((X, Y)[along_web] - 20 - move), 0 * X, 0 * X]

    site = (20, 20, 0, along_web)
    probe = probe_at(printed(0), site)
    assert probe["screens"].tolist() == [0, -1] and probe["share"] == 1 and probe["along_web"] == along_web
    assert probe["normal"].tolist() == [1 - along_web, along_web] and probe["grow"][0] == -1
    assert probe["weights"][0] > 10 and probe["weights"][1] == 0
    assert read(probe, printed(0.3), site) == pytest.approx([-0.3, 0], abs=0.06)


def test_where_two_screens_meet_a_common_move_is_told_from_a_gap():
    def printed(first, second):
        return [ramp(X - 20 - first), ramp(20 + second - X), 0 * X]

    site = (20, 20, 0, 0)
    probe = probe_at(printed(0, 0), site)
    assert probe["screens"].tolist() == [0, 1] and probe["weights"].min() > 1
    assert read(probe, printed(0.3, 0.3), site) == pytest.approx([-0.3, 0], abs=0.06)
    assert read(probe, printed(0.3, 0), site) == pytest.approx([-0.3 * probe["share"], -0.3], abs=0.07)


def test_a_slanted_edge_has_its_slope():
    probe = probe_at([ramp(X - 20 + 0.5 * (Y - 20)), 0 * X, 0 * X], (20, 20, 0, 0))
    assert probe["normal"] == pytest.approx([1, 0.5], abs=0.06)


@pytest.mark.parametrize(
    "covers",
    [
        [0 * X, ramp(X - 20), 0 * X],
        [ramp(X - 20 + 2 * (Y - 20)), 0 * X, 0 * X],
        [ramp(X - 20), ramp(20 - X + 0.8 * (Y - 20)), 0 * X],
    ],
    ids=["another screen's", "too slanted", "crossed by another"],
)
def test_an_edge_that_is_not_clean_has_no_weight(covers):
    assert not probe_at(covers, (20, 20, 0, 0))["weights"].any()


def test_a_third_screen_lowers_the_weight():
    two = [ramp(X - 20), ramp(20 - X), 0 * X]
    three = [*two[:2], 0.3 * ramp(X - 22)]
    assert 0 < probe_at(three, (20, 20, 0, 0))["weights"][0] < 0.4 * probe_at(two, (20, 20, 0, 0))["weights"][0]


@pytest.mark.parametrize("along_web", [0, 1])
def test_a_probe_reaches_round_the_repeat(along_web):
    covers = np.array([ramp((X, Y)[along_web] - 20), ramp(20 - (X, Y)[along_web]), 0 * X])
    rolled = probe_at(np.roll(covers, (-20, -20), (1, 2)), (-SIDE, 0, 0, along_web))
    assert rolled == probe_at(covers, (20, 20, 0, along_web))


def test_wrong_shapes_and_screens_are_refused():
    covers, image = np.zeros((3, 1, 2), np.uint8), np.zeros((1, 2, 3), np.uint8)
    assert len(build_probes(np.zeros((0, 4), int), covers, image, MODEL, 0.03)) == 0
    for site, picture in (([0, 0, 3, 0], image), ([0, 0, -1, 0], image), ([0, 0, 0], image), ([0] * 4, image[:, :1])):
        with pytest.raises(ValueError):
            build_probes(np.array([site]), covers, picture, MODEL, 0.03)
