"""Publishing, against a real mosquitto."""

import contextlib
import getpass
import json
import socket
import subprocess

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from link.processes import column, eventually, free_port, host_thread, running
from link.simulation import alarm
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host import client
from strikeoff_host.daemon import mqtt
from strikeoff_host.daemon.config import MqttConfig, read_config
from tools import needs


@contextlib.contextmanager
def broker(folder, port, more=""):
    """Yields what a subscriber to everything has heard. `more` configures further listeners."""
    config = f"user {getpass.getuser()}\nper_listener_settings true\nlistener {port} 127.0.0.1\nallow_anonymous true\n"
    (folder / "broker.conf").write_text(config + more)
    heard, subscribed, subscriber = [], [], Client(CallbackAPIVersion.VERSION2)

    def listening():
        with socket.socket() as attempt:
            return attempt.connect_ex(("127.0.0.1", port)) == 0

    with running([needs("mosquitto"), "-c", folder / "broker.conf"], stderr=subprocess.DEVNULL):
        eventually(listening)
        subscriber.on_message = lambda _, __, message: heard.append((message.topic, message.payload.decode()))
        subscriber.on_subscribe = lambda *_: subscribed.append(True)
        subscriber.connect("127.0.0.1", port)
        subscriber.subscribe("#", qos=1)
        subscriber.loop_start()
        try:
            eventually(lambda: subscribed)
            yield heard
        finally:
            subscriber.disconnect()
            subscriber.loop_stop()


def payloads(heard, topic):
    return [payload for each, payload in heard if each == topic]


def test_events_health_and_presence_are_published_over_tls_with_a_password(db, tmp_path):
    port, closed_port = free_port(), free_port()
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=broker"
    for command in (
        [needs("openssl"), *make.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        [needs("mosquitto_passwd"), "-b", "-c", "passwords", "mill", "sesame"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "password").write_text("sesame\r\n")
    (tmp_path / "host.toml").write_text(
        f'[mqtt]\nbroker = "mqtts://127.0.0.1:{closed_port}"\ntopic = "mill"\n'
        'username = "mill"\npassword_file = "password"\nca_file = "ca.pem"'
    )
    closed = f"listener {closed_port} 127.0.0.1\npassword_file {tmp_path}/passwords\n"
    closed += f"certfile {tmp_path}/ca.pem\nkeyfile {tmp_path}/key.pem\n"
    unit = "mill/units/a%2Fb%23"
    with broker(tmp_path, port, closed) as heard:
        with (
            host_thread(db, mqtt=read_config(tmp_path / "host.toml", db).mqtt) as host,
            Uplink(host.link_urls[0], "a/b#", tmp_path / "spool") as link,
        ):
            link.send_event({"type": "cannot be stored"})
            link.send_event(alarm(1))
            link.send_health({"state": "inspecting"})
            assert eventually(lambda: payloads(heard, f"{unit}/health")) == ['{"state": "inspecting"}']
            event = json.loads(eventually(lambda: payloads(heard, f"{unit}/events/defect"))[0])
            assert event.items() >= (alarm(1) | {"unit": "a/b#"}).items() and event["time"].endswith("+00:00")
        eventually(lambda: payloads(heard, "mill/status") == ["online", "offline"])
        assert payloads(heard, f"{unit}/status")[-1] == "offline"
        assert sum("/events/" in topic for topic, _ in heard) == 1


def test_an_absent_broker_holds_up_nothing_and_what_it_misses_is_recorded(db, tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt, "MAX_QUEUED", 3)
    port = free_port()
    with (
        host_thread(db, mqtt=MqttConfig("127.0.0.1", port, "mill")) as host,
        Uplink(host.link_urls[0], "unit", tmp_path / "spool") as link,
    ):
        for n in range(5):
            link.send_event(alarm(n))
        assert link.wait_acknowledged(60) and client.snapshot(db)["mqtt"] == "disconnected"
        # A new subscriber would race the host for the queued events, so the emptied queue is the witness.
        with broker(tmp_path, port):
            eventually(lambda: "2 events were not published" in str(column(db, "SELECT message FROM link_incidents")))
            eventually(lambda: not host._publisher._client._out_messages)
