from fakes import raises

from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.auth import Signer
from strikeoff_firmware.link.channel import Channel
from strikeoff_firmware.link.framing import Decoder


class End:
    def __init__(self, sending, receiving):
        self.channel = Channel(Signer(sending), Signer(receiving), 0)
        self.lanes = [[], [], []]

    def emit(self, now_ms=0):
        written = self.channel.emit(now_ms, lambda lane: self.lanes[lane].pop(0) if self.lanes[lane] else None)
        return Decoder(p.MAX_FRAME_BYTES).feed(written)

    def hear(self, frames, now_ms=0):
        messages = [self.channel.receive(frame, now_ms) for frame in frames]
        return [message for message in messages if message is not None]


def pair():
    return End(b"up", b"down"), End(b"down", b"up")


def run(unit, host):
    messages = []
    for _ in range(200):
        messages += host.hear(unit.emit())
        unit.hear(host.emit())
    return messages


def test_data_and_ack_bytes():
    unit, host = pair()
    unit.lanes[p.HEALTH_LANE].append(b"hi")
    frames = unit.emit()
    assert frames == [Signer(b"up").sign(b"\x01\x04\x00\x00\x00\x00\x01hi")]
    host.hear(frames)
    assert host.emit() == [Signer(b"down").sign(b"\x01\x05\x00\x00\x00\x01\x00")]


def test_an_event_overtakes_a_message_half_sent():
    unit, host = pair()
    unit.lanes[p.BULK_LANE].append(b"b" * 5000)
    first = unit.emit()
    assert sum(len(frame) for frame in first) < 700
    host.hear(first)
    unit.lanes[p.HEALTH_LANE].append(b"health")
    unit.lanes[p.EVENT_LANE].append(b"event")
    assert run(unit, host) == [b"event", b"health", b"b" * 5000]


def test_a_gap_is_mended_without_waiting():
    unit, host = pair()
    unit.lanes[0] = [b"1", b"2", b"3"]
    frames = unit.emit()
    assert host.hear([frames[0], frames[2]]) == [b"1"]
    assert run(unit, host) == [b"2", b"3"]


def test_a_lost_acknowledgement_repeats_the_frame_and_not_the_message():
    unit, host = pair()
    unit.lanes[0] = [b"1"]
    frames = unit.emit()
    assert host.hear(frames) == [b"1"]
    host.emit()
    assert unit.emit(100) == []
    assert unit.emit(2000) == frames
    assert host.hear(frames) == []
    unit.hear(host.emit())
    assert unit.channel.settled()


def test_replays_and_echoes_do_nothing_and_keep_no_session_alive():
    unit, host = pair()
    unit.lanes[0] = [b"1"]
    frames = unit.emit()
    host.hear(frames)
    assert host.hear(frames, 9000) == unit.hear(frames, 9000) == []
    with raises(p.LinkError, "no answer"):
        host.channel.check(10001)


def test_a_peer_that_talks_and_never_acknowledges_is_given_up():
    unit, host = pair()
    unit.lanes[0], host.lanes[0] = [b"1"], [b"2"]
    unit.emit()
    assert unit.hear(host.emit(), 9000) == [b"2"]
    with raises(p.LinkError):
        unit.channel.check(10001)


def test_an_oversized_message_ends_the_session():
    unit, host = pair()
    unit.lanes[0] = [bytes(p.MAX_MESSAGE_BYTES + 1)]
    with raises(p.LinkError, "oversized"):
        run(unit, host)
