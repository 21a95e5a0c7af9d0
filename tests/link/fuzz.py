"""A fuzz target for all that decodes the link's bytes: `PYTHONPATH=tests python tests/link/fuzz.py CORPUS`.

That needs atheris, which is not a dependency. A fuzzer cannot guess a checksum or a tag, so most modes frame and sign
its bytes, and reach the code behind. Only LinkError may come out.
"""

import contextlib
import logging
import shutil
import sys
import tempfile
from pathlib import Path

PART = b"\xfe\xfe"


def seeds():
    """Sound inputs of each mode, for the fuzzer to start from."""
    from link.simulation import alarm, numbered
    from strikeoff_firmware.link import protocol as p
    from strikeoff_firmware.link.bulk import Parcel, Sender
    from strikeoff_firmware.link.framing import encode

    def parcel(label):
        return [Sender().offer(Parcel.of(p.pack_json(label), b"data")), p.pack_message(p.CHUNK) + b"data"]

    order = {"ticket": "t", "body": {}}
    lost = {"type": "outbox", "lost": {"events": 1, "pictures": 1, "frames": 1, "damaged": 1}}
    events = [
        p.pack_message(p.EVENT, bytes(8), n, n % 3, 5) + p.pack_json(event)
        for n, event in enumerate((alarm(1, 2), numbered(0), lost), 1)
    ]
    either = [p.pack_message(p.PING, 1), p.pack_message(p.WANT, 1, 0), p.pack_message(p.DONE, 1, 0)]
    talks = [
        events + parcel({"kind": "picture", "run": "run", "id": 1}),
        parcel({"kind": "view"}) + parcel({"kind": "frame", "batch": "b", "name": "n"}),
        [p.pack_message(p.HEALTH) + b"{}", p.pack_message(p.RESULT) + p.pack_json(order), *either],
        [p.pack_message(p.STORED, bytes(8), 1), p.pack_message(p.COMMAND) + p.pack_json(order), *either],
        parcel(order),
        [b"\x01\x01\x00" + bytes(16) + b"unit", b"\x01\x03\x01", encode(b"frame")],
        [b"\x01\x04\x00\x00\x00\x01\x80\x05", b"\x01\x05\x00\x00\x00\x01\x01", bytes(40)],
    ]
    return [bytes([mode]) + PART.join(talk) for mode in range(8) for talk in talks]


def one_input(host, data):
    from link.simulation import Link, numbered
    from strikeoff_firmware.link.framing import Decoder, encode
    from strikeoff_host.ingest.orders import Order

    mode, body = (data[0] % 8, data[1:]) if data else (0, b"")
    parts = body.split(PART)[:20]
    if mode == 0:
        whole, piecemeal = Decoder(64), Decoder(64)
        found = [payload for at in range(0, len(body), 7) for payload in piecemeal.feed(body[at : at + 7])]
        assert found == whole.feed(body) and len(whole.held) <= 136
        assert whole.feed(encode(b"!" + body[:63]))[-1] == b"!" + body[:63]
        return
    link = Link(host, baud=10**8)
    link.outbox.add_event(numbered(0))
    link.outbox.add_picture("run", 1, b"jpeg")
    try:
        if mode == 1:
            for name in link.store.names():
                link.store[name] = b"".join(map(encode, parts)) if "events" in name else body
            link.restart_unit()
        elif mode > 3 or len(body) % 2:
            link.wait(0.03)
            host.units.orders.add(Order("t", "unit", {}, -1), None)
        sender, wire = (link.unit_end, link.up) if mode % 2 else (link.host_end, link.down)
        for part in parts if mode > 1 else ():
            if mode < 4:
                wire.queued += encode(part)
            elif mode < 6:
                wire.queued += encode(sender.channel._sending.sign(part))
            else:
                sender.say(part)
        link.wait(0.08)
    finally:
        host.units.leave(link.host_end)
        host.units.orders.expire()


def main():
    import atheris

    with atheris.instrument_imports(include=["strikeoff_firmware", "strikeoff_host", "strikeoff_edge"]):
        from link.simulation import Host

    logging.disable()
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for n, seed in enumerate(seeds()):
        (corpus / f"seed-{n}").write_bytes(seed)
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Host(Path(folder) / "fuzz.db")) as host:

        def afresh(data):
            one_input(host, data)
            host.writer.db.execute("DELETE FROM link_marks")
            shutil.rmtree(host.state.path / "incoming", ignore_errors=True)

        atheris.Setup(sys.argv, afresh)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
