"""Delimited, checksummed frames, for the wire and for the outbox. The escapes are SLIP's (RFC 1055)."""

from binascii import crc32
from struct import pack

END = b"\xc0"
_ESCAPE = b"\xdb"
_ESCAPED_END = b"\xdb\xdc"
_ESCAPED_ESCAPE = b"\xdb\xdd"


def encode(payload: bytes) -> bytes:
    """A frame opens with a delimiter too, so that noise before it is not taken for its start."""
    checked = payload + pack(">I", crc32(payload))
    return END + checked.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


class Decoder:
    """Finds the sound frames in a stream cut up anyhow. Holds no more than one frame of the largest size."""

    def __init__(self, max_payload: int) -> None:
        self._max_payload = max_payload
        self._max_escaped = 2 * (max_payload + 4)
        self._overflowed = False
        self.held = b""
        self.rejected = 0

    def feed(self, data: bytes) -> "list[bytes]":
        pieces = (self.held + data).split(END)
        self.held = pieces.pop()
        if self._overflowed and pieces:
            self._overflowed = False
            self.rejected += 1
            pieces[0] = b""
        if len(self.held) > self._max_escaped:
            self._overflowed = True
            self.held = b""
        payloads = []
        for piece in pieces:
            if not piece:
                continue
            checked = piece.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, _ESCAPE)
            payload = checked[:-4]
            if 0 < len(payload) <= self._max_payload and checked[-4:] == pack(">I", crc32(payload)):
                payloads.append(payload)
            else:
                self.rejected += 1
        return payloads
