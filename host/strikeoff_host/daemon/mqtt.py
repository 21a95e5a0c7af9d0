"""Publishes committed events and each unit's state to the plant's broker. A missing broker never holds up a link."""

import json
import logging
import re
import ssl
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from strikeoff_edge.errors import InputError
from strikeoff_host.daemon.config import MqttConfig
from strikeoff_host.ingest.records import Event
from strikeoff_host.ingest.units import LiveUnit

log = logging.getLogger("strikeoff.host")

MAX_QUEUED = 10000


class Publisher:
    def __init__(self, config: MqttConfig, note: Callable[[str | None, str, str], None]) -> None:
        self._topic, self._note = config.topic, note
        self._said: dict[str, object] = {}
        self._dropped = 0
        self._problem: str | None = None
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.max_queued_messages_set(MAX_QUEUED)
        client.max_inflight_messages_set(200)
        client.reconnect_delay_set(1, 10)
        client.connect_timeout = 3
        if config.username:
            client.username_pw_set(config.username, config.password)
        if config.tls:
            try:
                client.tls_set_context(ssl.create_default_context(cafile=config.ca_file))
            except OSError as error:
                raise InputError(f"{config.ca_file}: not a readable certificate in PEM form") from error
        client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._report("cannot reach the broker, or its certificate is not trusted")
        client.connect_async(config.host, config.port, keepalive=15)
        client.loop_start()

    def state(self) -> str:
        return "connected" if self._client.is_connected() else "disconnected"

    def announce(self, event: Event, body: dict[str, Any]) -> None:
        """`event_id` lets subscribers drop the repeats that MQTT may deliver."""
        payload = body | {
            "unit": event.unit,
            "time": datetime.fromtimestamp(event.time_s, UTC).isoformat(timespec="milliseconds"),
            "event_id": f"{event.epoch.hex()}-{event.sequence}",
        }
        sent = self._client.publish(self._of_unit(event.unit, f"events/{body['type']}"), json.dumps(payload), qos=1)
        if sent.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
            self._dropped += 1
            if self._dropped == 1:
                self._note(None, "mqtt", "The broker is too far behind, so events are stored but not published.")

    def tend(self, units: dict[str, LiveUnit]) -> None:
        """Publish what has changed. Call it about once a second."""
        if not self._client.is_connected():
            return
        for name, unit in units.items():
            status = "online" if unit.sessions else "offline"
            self._publish_change(self._of_unit(name, "status"), status, lambda value: value, retain=True)
            if unit.sessions and unit.health is not None:
                # Not retained: an old "all is well" must never greet a new subscriber.
                self._publish_change(self._of_unit(name, "health"), unit.health, json.dumps, retain=False)
        if self._dropped and not self._client.want_write():
            self._note(None, "mqtt", f"{self._dropped} events were not published. They are in the database.")
            self._dropped = 0

    def close(self) -> None:
        if self._client.is_connected():
            for topic in [topic for topic in self._said.copy() if topic.endswith("/status")]:
                self._client.publish(topic, "offline", qos=1, retain=True)
            last = self._client.publish(f"{self._topic}/status", "offline", qos=1, retain=True)
            if last.rc == MQTTErrorCode.MQTT_ERR_SUCCESS:
                last.wait_for_publish(timeout=2)
        self._client.disconnect()
        self._client.loop_stop()

    def _publish_change(self, topic: str, value: Any, encode: Callable[[Any], str], retain: bool) -> None:
        if self._said.get(topic) is not value:
            self._said[topic] = value
            self._client.publish(topic, encode(value), retain=retain)

    def _of_unit(self, unit: str, rest: str) -> str:
        level = re.sub(r"[%/+#]", lambda found: f"%{ord(found[0]):02X}", unit)
        return f"{self._topic}/units/{level}/{rest}"

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._report(f"the broker refuses us: {reason}")
            return
        self._problem, self._said = None, {}
        client.publish(f"{self._topic}/status", "online", retain=True)

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("mqtt: %s; trying again", problem)
        self._problem = problem
