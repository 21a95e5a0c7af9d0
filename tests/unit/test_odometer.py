import numpy as np
import pytest

from strikeoff_edge.sources.simulator import Mount, small_range
from strikeoff_edge.unit.odometer import Odometer


@pytest.mark.parametrize("family", ["scatter", "stripes_along", "sparse"])
@pytest.mark.parametrize("quarter_turns", [0, 1])
def test_it_reads_travel_and_none_on_stopped_cloth(family, quarter_turns):
    line = small_range(family, mount=Mount(columns=270, rows=222, scale=1, quarter_turns=quarter_turns), fps=60)
    for speed_m_min, step_px in ((0, 0), (36, 25)):
        line.speed_m_min, odometer = speed_m_min, Odometer()
        steps_px = [odometer.step_px(frame) for frame in line.frames(4)]
        assert steps_px[0] is None and steps_px[1:] == pytest.approx([step_px] * 3, rel=0.05)


def test_frames_with_nothing_in_common_give_no_reading(cloth):
    odometer = Odometer()
    odometer.step_px(cloth[:200])
    assert odometer.step_px(np.ascontiguousarray(cloth[200:])) is None
