import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools import needs

SYSTEMD = Path(__file__).parents[2] / "systemd"


@pytest.mark.parametrize(("side", "most_exposure"), [("edge", 4.0), ("host", 2.5)])
def test_the_units_are_valid_and_confined(tmp_path, side, most_exposure):
    analyze, unit = needs("systemd-analyze"), tmp_path / f"strikeoff-{side}.service"
    unit.write_text((SYSTEMD / unit.name).read_text().replace("/opt/strikeoff/bin/strikeoff", sys.executable))
    verified = subprocess.run([analyze, "verify", "--recursive-errors=no", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    scored = subprocess.run([analyze, "security", "--offline=true", unit], capture_output=True, text=True)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", scored.stdout)[1]) <= most_exposure


@pytest.fixture
def install(tmp_path):
    """Runs the script into a folder, with everything that would change this computer replaced by a recorder."""
    stubs, log = tmp_path / "stubs", tmp_path / "log"
    scripts = dict.fromkeys(("apt-get", "useradd", "usermod", "groupadd", "udevadm", "systemctl"), "")
    scripts["id"] = '[ "$1" = -u ] && echo 0'
    scripts["python3"] = '[ "$1" != -c ] || echo numpy==1.24.2'
    scripts["install"] = f'eval "{shutil.which("install")} $(echo "$*" | sed "s/-[og] strikeoff-[a-z]*//g")"'
    paths = {stubs / name: body for name, body in scripts.items()}
    paths |= {tmp_path / "opt/strikeoff/bin" / name: "" for name in ("pip", "python")}
    for path, body in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "{path.name} $*" >>"{log}"\n{body}\n')
        path.chmod(0o755)

    def run(*arguments):
        log.write_text("")
        environment = {"PATH": f"{stubs}{os.pathsep}{os.defpath}", "DESTDIR": str(tmp_path)}
        done = subprocess.run(["sh", SYSTEMD / "install.sh", *arguments], env=environment, capture_output=True)
        return done.returncode, log.read_text()

    return run


def test_install_holds_numpy_for_picamera2_and_an_upgrade_keeps_the_config(tmp_path, install):
    status, log = install("edge")
    assert status == 0
    for step in ("python3-picamera2", "--system-site-packages", "pip install --constraint", "enable strikeoff-edge"):
        assert step in log
    assert (tmp_path / "opt/strikeoff/constraints.txt").read_text() == "numpy==1.24.2\n"
    assert (tmp_path / "etc/systemd/system/strikeoff-edge.service").exists()
    config = tmp_path / "etc/strikeoff/edge.toml"
    config.write_text('unit = "mine"')
    assert install("edge")[0] == 0 and config.read_text() == 'unit = "mine"'


def test_the_host_needs_no_camera(tmp_path, install):
    status, log = install("host")
    assert status == 0 and "picamera2" not in log and (tmp_path / "etc/strikeoff/host.toml").exists()


@pytest.mark.parametrize(("arguments", "status"), [((), 2), (("unit",), 2), (("edge", "no-such.whl"), 1)])
def test_install_refuses_before_it_changes_anything(install, arguments, status):
    assert install(*arguments) == (status, "")
