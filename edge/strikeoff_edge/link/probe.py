"""Ask whether a host would accept this unit, without sending it anything to store."""

import contextlib
import select
import time
from pathlib import Path

from strikeoff_edge.link.address import parse_link, read_key, unit_name
from strikeoff_edge.link.transports import cause_of, connect
from strikeoff_firmware.link.framing import Decoder, encode
from strikeoff_firmware.link.handshake import Greeting
from strikeoff_firmware.link.protocol import MAX_FRAME_BYTES, LinkError


def probe(url: str, unit: str, key_file: Path | None = None, timeout_s: float = 5) -> str | None:
    """None if the host welcomes the unit, else the cause."""
    greeting = Greeting(unit_name(unit), read_key(key_file) if key_file else b"")
    decoder = Decoder(MAX_FRAME_BYTES)
    deadline_s = time.monotonic() + timeout_s
    try:
        with contextlib.closing(connect(parse_link(url))) as stream:
            while time.monotonic() < deadline_s:
                stream.write(encode(greeting.hello))
                select.select([stream], [], [], 0.5)
                time.sleep(0.1)
                if any(greeting.hear(payload) for payload in decoder.feed(stream.read(MAX_FRAME_BYTES))):
                    return None
    except (OSError, LinkError) as error:
        return cause_of(error)
    return "only noise comes back; check the baud rate" if decoder.rejected or decoder.held else "no host answers"
