"""Link URLs, unit names and key files, as people give them."""

import ipaddress
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.text import read_text
from strikeoff_firmware.link.auth import KEY_BYTES
from strikeoff_firmware.link.handshake import MAX_NAME_BYTES

DEFAULT_BAUD = 115200
MIN_BAUD, MAX_BAUD = 9600, 12_000_000
MAX_NAME_CHARACTERS = 64


@dataclass(frozen=True)
class TcpAddress:
    host: str
    port: int

    def __str__(self) -> str:
        return f"tcp://[{self.host}]:{self.port}" if ":" in self.host else f"tcp://{self.host}:{self.port}"


@dataclass(frozen=True)
class SerialAddress:
    device: str
    baud: int = DEFAULT_BAUD

    def __str__(self) -> str:
        return self.device if self.baud == DEFAULT_BAUD else f"{self.device}?baud={self.baud}"


def parse_link(url: str) -> TcpAddress | SerialAddress:
    url = url.strip()
    if serial := re.fullmatch(r"([^:?]*/[^?]*)(?:\?baud=([0-9]+))?", url, re.IGNORECASE):
        baud = int(serial[2] or DEFAULT_BAUD)
        if not MIN_BAUD <= baud <= MAX_BAUD:
            raise InputError(f"{url}: the baud rate must be from {MIN_BAUD} to {MAX_BAUD}")
        return SerialAddress(serial[1], baud)
    try:
        parts = urlsplit(url)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None and parts.path in ("", "/"):
            parts.hostname.encode("idna")
            return TcpAddress(parts.hostname, parts.port)
    except ValueError:
        pass
    raise InputError(f"{url}: not a link; write tcp://HOST:PORT, /dev/ttyUSB0 or /dev/ttyUSB0?baud=9600")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def unit_name(typed: str) -> str:
    """The name as the host knows it."""
    name = unicodedata.normalize("NFC", typed.strip())
    if not (name.isprintable() and 0 < len(name) <= MAX_NAME_CHARACTERS and len(name.encode()) <= MAX_NAME_BYTES):
        limit = f"1 to {MAX_NAME_CHARACTERS} printable characters, at most {MAX_NAME_BYTES} bytes"
        raise InputError(f"{typed[:80]!r} cannot be a unit's name: use {limit}")
    return name


def read_key(path: Path) -> bytes:
    """A key file holds the key in hexadecimal, and may have comment lines."""
    digits = "".join(re.sub(r"#.*", "", read_text(path)).split())
    if not re.fullmatch(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}", digits):
        raise InputError(f"{path}: not a unit's key; make one on the host with `strikeoff key add`")
    return bytes.fromhex(digits)
