"""What people type: link URLs, the config file and keys."""

import socket
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from link.processes import host_thread
from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import SerialAddress, TcpAddress, parse_link, read_key
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host.cli import main
from strikeoff_host.daemon.config import HostConfig, read_config
from strikeoff_host.keys import Keys
from strikeoff_host.state import StateFolder

BY_PATH = "/dev/serial/by-path/platform-xhci-hcd.0-usb-0:2:1.0-port0"


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("/dev/ttyUSB0", SerialAddress("/dev/ttyUSB0", 115200)),
        (f"{BY_PATH}?baud=9600", SerialAddress(BY_PATH, 9600)),
        (" TCP://Mill:7400/ ", TcpAddress("mill", 7400)),
        ("tcp://[::1]:1", TcpAddress("::1", 1)),
    ],
)
def test_link_urls(url, address):
    assert parse_link(url) == parse_link(str(address)) == address


@pytest.mark.parametrize("url", ["", "COM3", "mill:7400", "tcp://mill", "tcp://m:99999", "http://m:1", "/dev/x?baud=3"])
def test_bad_link_urls(url):
    with pytest.raises(InputError):
        parse_link(url)


def test_a_unit_will_not_use_the_network_without_a_key(tmp_path):
    with pytest.raises(InputError, match="needs a key"):
        Uplink("tcp://0.0.0.0:0", "unit", tmp_path)


def test_a_port_in_use_is_named(db):
    with socket.create_server(("127.0.0.1", 0)) as other:
        url = f"tcp://127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(InputError, match=r"port \d+: Address already in use$"), host_thread(db, (url,)):
            pass
    assert not db.exists()


def test_the_shipped_config_states_the_defaults():
    config = read_config(Path(__file__).parents[2] / "systemd" / "host.toml")
    assert config == replace(HostConfig(), db=config.db)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('link = "/dev/ttyUSB0"', "did you mean links"),
        ('links = ["ttyUSB0"]', "not a link"),
        ("[retention]\nhistory_days = -1", "history_days"),
        ('[mqtt]\nusername = "me"', "broker is missing"),
        ('[mqtt]\nbroker = "mqtt://me:secret@broker"', "no user or password"),
        ('[mqtt]\nbroker = "mqtt://broker:port"', "mqtt://HOST:PORT"),
        ('[mqtt]\nbroker = "mqtt://broker"\ntopic = "a/#"', "topic"),
        ('[mqtt]\nbroker = "mqtt://broker"\nca_file = "ca.pem"', "mqtts"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(tmp_path, text, cause):
    (file := tmp_path / "host.toml").write_text(text)
    with pytest.raises(InputError, match=f"host.toml.*{cause}") as refusal:
        read_config(file, tmp_path / "mill.db")
    assert "secret" not in str(refusal.value)


def test_an_emptied_config_does_not_start_a_new_database(tmp_path):
    (file := tmp_path / "host.toml").touch()
    with pytest.raises(InputError, match="db is missing"):
        read_config(file)


def test_keys_are_added_listed_replaced_and_removed(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db.touch()
    unit, keys = "../Süd 1", Keys(StateFolder(db))

    def key(*arguments):
        return CliRunner().invoke(main, ["key", *arguments, "--db", str(db)]).output

    key("add", unit)
    (file,) = tmp_path.glob("*.key")
    first = read_key(file)
    assert keys.find(unit) == first and file.stat().st_mode & 0o077 == 0
    assert "already" in key("add", unit) and "exists" in key("add", "other", "--output", file.name)
    assert key("list") == unit + "\n"
    key("add", unit, "--replace")
    assert keys.find(unit) == read_key(file) != first
    key("remove", unit)
    assert keys.find(unit) is None and "has no key" in key("remove", unit)


def test_a_key_file_may_pass_through_an_editor(tmp_path):
    (file := tmp_path / "key").write_bytes(b"\xef\xbb\xbf# note\r\n\r\n " + b"AB" * 32 + b" \r\n")
    assert read_key(file) == b"\xab" * 32
    file.write_text("ab" * 31)
    with pytest.raises(InputError, match="not a unit's key"):
        read_key(file)
