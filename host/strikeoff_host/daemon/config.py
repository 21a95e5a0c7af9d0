"""The host's settings, from its config file. systemd/host.toml explains each."""

import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.text import read_text
from strikeoff_edge.files.typed import Table, read_toml
from strikeoff_edge.link.address import parse_link

_MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}
_LONGEST_DAYS = 36500


@dataclass(frozen=True)
class RetentionConfig:
    """Zero turns a rule off."""

    picture_days: int = 730
    history_days: int = 3650
    free_mb: int = 500


@dataclass(frozen=True)
class MqttConfig:
    host: str
    port: int
    topic: str
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None


@dataclass(frozen=True)
class HostConfig:
    db: Path = Path("strikeoff.db")
    links: tuple[str, ...] = ("tcp://127.0.0.1:7400",)
    bind: str = "127.0.0.1"
    port: int = 8080
    allowed_hosts: tuple[str, ...] = ()
    retention: RetentionConfig = RetentionConfig()
    mqtt: MqttConfig | None = None


def read_config(path: Path, db: Path | None = None) -> HostConfig:
    """The file must name the database, unless `db` does."""
    top = read_toml(path, ("db", "links", "dashboard", "retention", "mqtt"))
    dashboard = top.table("dashboard", ("bind", "port", "allowed_hosts"))
    retention = top.table("retention", ("picture_days", "history_days", "free_mb"))
    try:
        links = tuple(str(parse_link(url)) for url in top.texts("links"))
    except InputError as error:
        raise top.error(str(error).removeprefix(f"{path}: ")) from error
    return HostConfig(
        db=db or top.path("db"),
        links=links if "links" in top else HostConfig.links,
        bind=dashboard.text("bind", HostConfig.bind),
        port=dashboard.integer("port", HostConfig.port, low=0, high=65535),
        allowed_hosts=tuple(dashboard.texts("allowed_hosts")),
        retention=RetentionConfig(
            retention.integer("picture_days", RetentionConfig.picture_days, low=0, high=_LONGEST_DAYS),
            retention.integer("history_days", RetentionConfig.history_days, low=0, high=_LONGEST_DAYS),
            retention.integer("free_mb", RetentionConfig.free_mb, low=0),
        ),
        mqtt=_read_mqtt(top.table("mqtt", ("broker", "topic", "username", "password_file", "ca_file"))),
    )


def _read_mqtt(table: Table) -> MqttConfig | None:
    if not any(key in table for key in ("broker", "topic", "username", "password_file", "ca_file")):
        return None
    try:
        url = urlsplit(table.text("broker"))
        host, port = url.hostname, url.port or _MQTT_PORTS.get(url.scheme)
    except InputError:
        raise
    except ValueError:
        host = port = None
    if not host or not port or url.scheme not in _MQTT_PORTS or url.username is not None:
        raise table.error("broker must be mqtt://HOST:PORT or mqtts://HOST:PORT, with no user or password in it")
    topic = table.text("topic", f"strikeoff/{socket.gethostname()}").strip("/")
    if not topic.isprintable() or not topic or set(topic) & set("+#") or topic.startswith("$"):
        raise table.error("topic must be printable, without + or #, and must not start with $")
    if "ca_file" in table and url.scheme != "mqtts":
        raise table.error("ca_file needs a broker that starts with mqtts://")
    if "password_file" in table and "username" not in table:
        raise table.error("password_file needs a username")
    password = read_text(table.path("password_file")).strip("\n") if "password_file" in table else None
    username, ca_file = table.text("username", None), table.path("ca_file", None)
    return MqttConfig(host, port, topic, url.scheme == "mqtts", username, password, ca_file)
