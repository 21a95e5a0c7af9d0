from binascii import hexlify, unhexlify

from fakes import raises

from strikeoff_firmware.link import handshake
from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.auth import Signer
from strikeoff_firmware.link.framing import Decoder, encode

AWKWARD = b"\xc0\xdb\xdc\xdb\xdd\xc0\xc0\xdb"


def test_frame_bytes():
    # The check value of CRC-32.
    assert encode(b"123456789") == b"\xc0123456789\xcb\xf4\x39\x26\xc0"
    assert encode(b"\xc0\xdb")[:5] == b"\xc0\xdb\xdc\xdb\xdd"


def test_frames_survive_a_split_at_every_byte():
    stream = encode(AWKWARD) + encode(b"second")
    for cut in range(len(stream)):
        decoder = Decoder(100)
        assert decoder.feed(stream[:cut]) + decoder.feed(stream[cut:]) == [AWKWARD, b"second"]


def test_any_flipped_bit_costs_only_its_frame():
    frame = encode(b"ab" + AWKWARD + b"cd")
    for bit in range(8 * len(frame)):
        damaged = bytearray(frame)
        damaged[bit // 8] ^= 1 << bit % 8
        assert Decoder(100).feed(bytes(damaged) + encode(b"next")) == [b"next"]


def test_a_frame_cut_at_any_byte_costs_only_itself():
    frame = encode(AWKWARD)
    for cut in range(len(frame) - 1):
        assert Decoder(100).feed(frame[:cut] + encode(b"next")) == [b"next"]


def test_an_endless_frame_takes_bounded_memory():
    decoder = Decoder(100)
    for _ in range(1000):
        assert decoder.feed(b"x" * 77) == []
        assert len(decoder.held) <= 208
    assert decoder.feed(encode(b"x" * 101) + encode(b"x" * 100)) == [b"x" * 100]


def test_hmac_matches_rfc_4231():
    digest = Signer(b"Jefe").digest(b"what do ya want for nothing?")
    assert hexlify(digest) == b"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"


def test_a_changed_message_or_another_key_fails():
    signed = Signer(b"key").sign(b"message")
    assert Signer(b"key").verify(signed) == b"message"
    assert Signer(b"other").verify(signed) is None
    for at in range(len(signed)):
        assert Signer(b"key").verify(signed[:at] + bytes([signed[at] ^ 1]) + signed[at + 1 :]) is None
        assert Signer(b"key").verify(signed[:at]) is None


def test_message_bytes():
    message = p.pack_message(p.STORED, b"epoch678", 2**40 + 1)
    assert message == b"\x04epoch678" + unhexlify("0000010000000001")
    assert p.unpack_message(message + b"rest") == (p.STORED, (b"epoch678", 2**40 + 1), b"rest")
    for malformed in (b"", b"\x63", message[:-1]):
        with raises(p.LinkError):
            p.unpack_message(malformed)


def test_both_ends_of_a_handshake_agree_on_fresh_keys():
    greeting = handshake.Greeting("Süd 1", b"k" * 32)
    assert handshake.read_hello(greeting.hello) == ("Süd 1", True)
    welcome, up, down = handshake.welcome(greeting.hello, b"k" * 32)
    unit_up, unit_down = greeting.hear(welcome)
    assert up.verify(unit_up.sign(b"x")) == unit_down.verify(down.sign(b"x")) == b"x"
    assert down.verify(unit_up.sign(b"x")) is None
    assert handshake.welcome(greeting.hello, b"k" * 32)[1].verify(unit_up.sign(b"x")) is None
    assert handshake.Greeting("Süd 1", b"k" * 32).hear(welcome) is None


def test_a_unit_with_a_key_refuses_a_host_without_it():
    greeting = handshake.Greeting("u", b"k" * 32)
    for key in (b"", b"j" * 32):
        with raises(p.LinkError, "another key"):
            greeting.hear(handshake.welcome(greeting.hello, key)[0])
