"""Set-up: there is no good print yet."""

from dataclasses import replace

import numpy as np
import pytest

from printing import Watcher, teach_on

OFFSETS_MM = np.array([(4, -3), (-6, 2), (0.5, 7), (-2, -5), (8, 1)])


def test_every_screen_is_found_even_one_that_starts_printing_later(new_range):
    line = new_range()
    for screen, offset in enumerate(OFFSETS_MM, 1):
        line.adjust(screen, *offset)
    lifted = line.start("missing", screen=4, start_mm=0)
    line.frames(2)
    job = teach_on(line, turns=2)
    assert any("Screen 4" in warning for warning in job.warnings)
    watcher = Watcher(job, line, settings=replace(job.settings, mode="setup")).run(2)
    assert watcher.inspector.status()["screens"][3]["state"] == "unseen"

    line.put_right(lifted)
    measured = np.array([screen["offset_mm"] for screen in watcher.run(4).inspector.status()["screens"]])
    assert measured - measured.mean(0) == pytest.approx(OFFSETS_MM - OFFSETS_MM.mean(0), abs=0.15)
    report = watcher.finish()
    assert report["defects"] == [] and {stretch["reason"] for stretch in report["uninspected"]} == {"setup"}
