import re
from pathlib import Path

import pytest

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit.config import AlarmConfig, CameraConfig, read_config

SHIPPED = Path(__file__).parents[2] / "systemd/edge.toml"


def read(tmp_path, text):
    (tmp_path / "edge.toml").write_text(text)
    return read_config(tmp_path / "edge.toml")


def test_the_shipped_file_touches_no_pin_and_never_stops_the_range():
    config = read_config(SHIPPED)
    assert (config.camera, config.alarm, config.pins) == (CameraConfig(), AlarmConfig(), {})


def test_the_shipped_comments_are_the_defaults_or_valid_examples(tmp_path):
    text = SHIPPED.read_text()
    setting = r"^# (\w+ = )"
    everything = read(tmp_path, re.sub(setting, r"\1", text, flags=re.MULTILINE))
    assert len(everything.pins) == 7 and everything.alarm.stop_after_m == 20
    no_examples = re.sub(r"Examples?:\n(# \w+ = .*\n)+", "\n", text)
    assert read(tmp_path, re.sub(setting, r"\1", no_examples, flags=re.MULTILINE)) == read_config(SHIPPED)


def test_paths_count_from_the_file(tmp_path):
    config = read(tmp_path, 'Source = "frames"\nspool = "state\\\\spool"')
    assert (config.source, config.spool) == (str(tmp_path / "frames"), tmp_path / "state/spool")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[camera]\nexposure = 100", "did you mean exposure_us"),
        ("[camera]\nsize = [1456]", "two even numbers"),
        ("[camera]\nexposure_us = 20000", "longer than a frame"),
        ("[pins]\nred = 17\nhorn = 17", "red and horn are both on GPIO 17"),
        ("[pins]\nred = 40", "from 2 to 27"),
        ("[pins]\nencoder = 16", "go together"),
        ("[alarm]\nstop_after_m = 5", "needs a relay"),
        ("[alarm]\nsilence_s = 86400", "from 1 to 3600"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"edge\.toml.*{cause}"):
        read(tmp_path, text)
