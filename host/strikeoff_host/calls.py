"""Calls over the writer's socket: one line of JSON each way, in which bytes may stand as values."""

import base64
import json
from typing import Any

MAX_CALL_BYTES = 32_000_000


def pack(value: Any) -> bytes:
    return json.dumps(value, default=_from_bytes).encode() + b"\n"


def unpack(line: bytes) -> Any:
    return json.loads(line, object_hook=_to_bytes)


def _from_bytes(value: object) -> dict[str, str]:
    if not isinstance(value, bytes):
        raise TypeError(f"{type(value).__name__} cannot be sent to the host")
    return {"\0bytes": base64.b64encode(value).decode()}


def _to_bytes(value: dict[str, Any]) -> Any:
    return base64.b64decode(value["\0bytes"]) if "\0bytes" in value else value
