"""The numbers and layouts of the wire protocol."""

import json
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1

# Frames
HELLO, WELCOME, REFUSED, DATA, ACK = 1, 2, 3, 4, 5
MAX_FRAGMENT_BYTES = 8192
MAX_FRAME_BYTES = MAX_FRAGMENT_BYTES + 23

# Lanes, the most urgent first
EVENT_LANE, HEALTH_LANE, BULK_LANE = 0, 1, 2
LANES = (EVENT_LANE, HEALTH_LANE, BULK_LANE)

# Messages: the first byte, then the layout, then any text or data
OPEN, PING, EVENT, STORED, HEALTH, COMMAND, RESULT, OFFER, WANT, CHUNK, DONE = range(1, 12)
_LAYOUTS = {
    OPEN: ">B8s",  # epoch
    PING: ">BQ",  # the sender's wall clock, ms
    EVENT: ">B8sQBQ",  # epoch, sequence, kind of time, time in ms; JSON
    STORED: ">B8sQ",  # epoch, sequence
    HEALTH: ">B",  # JSON
    COMMAND: ">B",  # JSON
    RESULT: ">B",  # JSON
    OFFER: ">BII32s",  # transfer, size, SHA-256; JSON
    WANT: ">BII",  # transfer, offset
    CHUNK: ">B",  # data
    DONE: ">BIB",  # transfer, outcome
}
MAX_MESSAGE_BYTES = 65536
MAX_JSON_BYTES = 60000
MAX_PARCEL_BYTES = 256 * 1024 * 1024
MAX_UNSTORED_BYTES = 65536

# Kinds of time
AGE, BY_HOST_CLOCK, BY_UNIT_CLOCK = 0, 1, 2

# Outcomes of a transfer
TAKEN, DAMAGED, LATER, UNWANTED = 0, 1, 2, 3


class LinkError(Exception):
    """The session cannot go on, and a new one may."""


def pack_message(kind: int, *fields: "int | bytes") -> bytes:
    """The message up to its text or data."""
    return struct.pack(_LAYOUTS[kind], kind, *fields)


def unpack_message(message: bytes) -> "tuple[int, tuple[Any, ...], bytes]":
    """The kind, the fields and what follows them."""
    layout = _LAYOUTS.get(message[0]) if message else None
    if layout is None or len(message) < struct.calcsize(layout):
        raise LinkError("the peer sent a malformed message")
    size = struct.calcsize(layout)
    return message[0], struct.unpack(layout, message[:size])[1:], message[size:]


def pack_json(value: "dict[str, Any]") -> bytes:
    text = json.dumps(value, separators=(",", ":")).encode()
    if len(text) > MAX_JSON_BYTES:
        raise ValueError("%d bytes of JSON is more than the link's limit of %d" % (len(text), MAX_JSON_BYTES))
    return text


def unpack_json(text: bytes) -> "dict[str, Any]":
    try:
        value = json.loads(text.decode())
    except (ValueError, RuntimeError):  # the second is deep nesting
        value = None
    if not isinstance(value, dict):
        raise LinkError("the peer sent malformed JSON")
    return value
