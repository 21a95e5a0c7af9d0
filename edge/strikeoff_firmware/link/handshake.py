"""Opening a session: the unit says hello, and the host welcomes or refuses it."""

from os import urandom

from strikeoff_firmware.link.auth import Signer, session_signers
from strikeoff_firmware.link.protocol import HELLO, REFUSED, VERSION, WELCOME, LinkError

NONCE_BYTES = 16
MAX_NAME_BYTES = 128
_NAME_AT = 3 + NONCE_BYTES

NO_SESSION, OTHER_VERSION, KEY_NEEDED, KEY_UNKNOWN, BAD_NAME, FULL = range(1, 7)
REFUSALS = {
    NO_SESSION: "the host has restarted",
    OTHER_VERSION: "the host and the unit speak different versions of the protocol; update the older one",
    KEY_NEEDED: "this link needs a key; make one on the host with `strikeoff key add`",
    KEY_UNKNOWN: "the host has no key for this unit's name; make one there with `strikeoff key add`",
    BAD_NAME: "the host does not accept this unit's name",
    FULL: "the host serves as many units as it can",
}


def refusal(reason: int) -> bytes:
    return bytes((VERSION, REFUSED, reason))


def refusal_reason(payload: bytes) -> "int | None":
    """None if this is no refusal. Its layout is the same in every version."""
    return payload[2] if len(payload) == 3 and payload[1] == REFUSED else None


class Greeting:
    """The unit's side."""

    def __init__(self, unit: str, key: bytes) -> None:
        self._key = key
        self._nonce = urandom(NONCE_BYTES)
        self.hello = bytes((VERSION, HELLO, 1 if key else 0)) + self._nonce + unit.encode()

    def hear(self, payload: bytes) -> "tuple[Signer, Signer] | None":
        """The up and down signers, if this is the welcome to our hello."""
        reason = refusal_reason(payload)
        if reason not in (None, NO_SESSION):
            raise LinkError(REFUSALS.get(reason or 0, "the host refused this unit"))
        echo = bytes((VERSION, WELCOME)) + self._nonce
        if not payload.startswith(echo):
            return None
        up, down = session_signers(self._key, self.hello, payload[len(echo) : len(echo) + NONCE_BYTES])
        if down.verify(payload) is None:
            raise LinkError("the host holds another key for this unit; make a new one with `strikeoff key add`")
        return up, down


def read_hello(hello: bytes) -> "tuple[str, bool]":
    """The unit's name, empty if unreadable, and whether it has a key."""
    if not _NAME_AT < len(hello) <= _NAME_AT + MAX_NAME_BYTES:
        return "", False
    try:
        return hello[_NAME_AT:].decode(), hello[2] != 0
    except UnicodeError:
        return "", False


def welcome(hello: bytes, key: bytes) -> "tuple[bytes, Signer, Signer]":
    """The host's answer, and the up and down signers."""
    nonce = urandom(NONCE_BYTES)
    up, down = session_signers(key, hello, nonce)
    return down.sign(bytes((VERSION, WELCOME)) + hello[3:_NAME_AT] + nonce), up, down
