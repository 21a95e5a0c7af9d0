"""The firmware under the real MicroPython."""

import subprocess
from pathlib import Path

import pytest

import strikeoff_firmware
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
