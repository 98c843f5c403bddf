"""The link's own format, and its choice of whose bytes go next."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import Kind
from moorage.rpc.link.lanes import Lanes
from moorage.rpc.link.packets import MAGIC, MAX_PIECE_BYTES, Packer, Packet, PacketType, Unpacker

WORD = st.integers(0, 2**32 - 1)
PACKETS = st.builds(Packet, st.sampled_from(PacketType), WORD, WORD, st.binary(max_size=300))


def unpack(wire, step):
    unpacker, packets = Unpacker(), []
    for at in range(0, len(wire), step):
        unpacker.feed(wire[at : at + step])
        packets += [packet for packet, _ in iter(unpacker.take, None)]
    return packets


@given(st.lists(st.tuples(st.text(max_size=20), PACKETS)), st.integers(1, 100))
def test_packets_arrive_whole_through_noise_however_the_stream_is_cut(sent, step):
    packer = Packer()
    wire = b"".join(noise.encode() + packer.pack(packet) for noise, packet in sent)
    assert unpack(wire, step) == [packet for _, packet in sent]


@given(st.lists(st.binary(max_size=30) | st.just(MAGIC + b"\3" + bytes(9) + b"\5")))
def test_any_bytes_are_packets_or_are_refused(pieces):
    with contextlib.suppress(MoorageError):
        assert all(len(p.piece) <= MAX_PIECE_BYTES for p in unpack(b"".join(pieces), 7))


def test_a_packet_cannot_inflate_without_bound():
    with pytest.raises(MoorageError, match="malformed packet"):
        unpack(Packer().pack(Packet(PacketType.PIECE, piece=bytes(5 << 20))), 1 << 16)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from(Kind), st.binary(min_size=1))),
    st.integers(1, 50),
)
def test_every_lane_is_emptied_in_its_own_order(frames, most):
    lanes, added, taken = Lanes(), [b""] * 4, [b""] * 4
    for channel, kind, frame in frames:
        lanes.add((1, channel), kind, frame)
        added[channel] += frame
    for (_, channel), piece in iter(lambda: lanes.take(most), None):
        taken[channel] += piece
    assert (taken, lanes.queued_bytes) == (added, 0)


def test_a_key_overtakes_a_big_diff():
    lanes = Lanes()
    lanes.add((1, 1), Kind.DATA, bytes(1 << 20))
    lanes.take(1000)
    lanes.add((1, 2), Kind.DATA, b"key")
    assert lanes.take(1000) == ((1, 2), b"key")
