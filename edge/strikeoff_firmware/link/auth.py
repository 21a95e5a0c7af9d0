"""HMAC-SHA256 (RFC 2104), which MicroPython lacks, and the keys of one session."""

from hashlib import sha256

KEY_BYTES = 32
TAG_BYTES = 16
_BLOCK_BYTES = 64


class Signer:
    """Signs and checks with one key, of at most 64 bytes."""

    def __init__(self, key: bytes) -> None:
        block = key + bytes(_BLOCK_BYTES - len(key))
        self._inner = bytes(byte ^ 0x36 for byte in block)
        self._outer = bytes(byte ^ 0x5C for byte in block)

    def digest(self, data: bytes) -> bytes:
        return sha256(self._outer + sha256(self._inner + data).digest()).digest()

    def sign(self, data: bytes) -> bytes:
        """The data, then its tag."""
        return data + self.digest(data)[:TAG_BYTES]

    def verify(self, signed: bytes) -> "bytes | None":
        """The data without its tag, or None if the tag is wrong."""
        if len(signed) <= TAG_BYTES:
            return None
        data = signed[:-TAG_BYTES]
        difference = 0
        # Every byte is compared, so that timing does not show how much of a guess was right.
        for given, due in zip(signed[-TAG_BYTES:], self.digest(data)):
            difference |= given ^ due
        return None if difference else data


def session_signers(key: bytes, hello: bytes, host_nonce: bytes) -> "tuple[Signer, Signer]":
    """For frames up to the host and down from it. Fresh nonces make every earlier session's frames worthless."""
    master = Signer(key)
    return Signer(master.digest(b"U" + host_nonce + hello)), Signer(master.digest(b"D" + host_nonce + hello))
