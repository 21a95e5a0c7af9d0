"""The firmware under the real MicroPython."""

import subprocess
from pathlib import Path

import pytest

import strikeoff_firmware
from link.processes import column, eventually, host_thread, live, micropython, null_modem
from strikeoff_host import client
from strikeoff_host.keys import Keys
from strikeoff_host.state import StateFolder
from tools import needs

TESTS = Path(__file__).parent.parent / "firmware"
PACKAGE = Path(strikeoff_firmware.__file__).parent


@pytest.mark.parametrize("file", sorted(path.name for path in TESTS.glob("test_*.py")))
def test_firmware_tests_pass(file):
    done = subprocess.run([needs("micropython"), TESTS / "run.py", file], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_module_imports():
    parts = [path.relative_to(PACKAGE.parent).with_suffix("").parts for path in PACKAGE.rglob("*.py")]
    program = "\n".join("import " + ".".join(each).removesuffix(".__init__") for each in parts)
    done = subprocess.run([needs("micropython"), "-c", program], cwd=PACKAGE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_micropython_unit_talks_to_the_real_host_over_a_pty(db, tmp_path):
    key, job = bytes(range(32)).hex(), tmp_path / "job"
    Keys(StateFolder(db)).save("board", key)
    job.write_bytes(bytes(range(256)) * 80)
    with (
        null_modem() as (near, far),
        host_thread(db, (near,)),
        micropython("link_unit.py", far, tmp_path / "spool", key),
    ):
        assert eventually(lambda: live(db, "board").get("health")) == {"state": "micropython"}
        assert client.send_command(db, "board", {"job": "Blüte"}, job, timeout_s=60) == {"job": "Blüte"}
        echo = client.frames_folder(db, "board", "echo") / "job"
        eventually(echo.exists)
        assert echo.read_bytes() == job.read_bytes()
        assert column(db, "SELECT start_mm FROM uninspected ORDER BY id") == list(range(300))
        assert column(db, "SELECT key FROM runs") == ["Süd"]
