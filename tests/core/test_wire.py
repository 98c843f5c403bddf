"""Frames, the handshake, and starting up against the odds."""

import contextlib
import json
import os
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.client import MoorageError
from moorage.keeper.wire import Wire
from moorage.protocol import frames
from moorage.protocol.calls import Hello, all_calls, decode_call
from moorage.protocol.frames import Frame, Kind
from moorage.protocol.hosts import Remove
from moorage.protocol.terminals import ListTerminals
from tests.support.instance import Instance
from tests.support.view import Peer

KINDS_OF_ANY_LENGTH = sorted(set(Kind) - {Kind.ACK, Kind.DEADLINE})
FRAMES = st.builds(
    Frame, st.sampled_from(KINDS_OF_ANY_LENGTH), st.integers(0, 2**32 - 1), st.binary()
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(FRAMES), st.integers(1, 40))
def test_frames_come_out_as_they_went_in_however_the_stream_is_cut(sent, step):
    stream = b"".join(frames.encode_frame(*frame) for frame in sent) + b"\x01"
    buffer, taken = bytearray(), []
    for start in range(0, len(stream), step):
        buffer += stream[start : start + step]
        taken += iter(lambda: frames.take_frame(buffer), None)  # noqa: B023
    assert (taken, buffer) == (sent, b"\x01")


@given(st.binary())
def test_any_bytes_decode_or_are_refused(data):
    for decode in (frames.take_frame, frames.decode_message, decode_call):
        with contextlib.suppress(MoorageError):
            decode(bytearray(data))


@given(st.sampled_from(sorted(all_calls())), st.data())
def test_any_fields_make_a_call_or_are_refused(method, data):
    names = st.sampled_from([*all_calls()[method].__struct_fields__, "other"])
    fields = data.draw(st.dictionaries(names, JSON)) | {"method": method}
    with contextlib.suppress(MoorageError):
        assert isinstance(decode_call(json.dumps(fields).encode()), all_calls()[method])


@given(st.binary(min_size=1))
def test_the_keeper_reads_objects_or_hangs_up(data):
    ours, theirs = socket.socketpair()
    with ours, theirs, contextlib.suppress(ConnectionError):
        theirs.sendall(data + b"\n")
        assert all(isinstance(message, dict) for message in Wire(ours).receive())


def test_a_descriptor_that_is_disowned_before_it_is_sent_still_arrives():
    ours, theirs = map(Wire, socket.socketpair())
    reader, writer = os.pipe()
    ours.send({"fd": writer})
    ours.disown(writer)
    assert ours.flush()
    (message,) = theirs.receive()
    os.write(message["fd"], b"through")
    os.close(message["fd"])
    with os.fdopen(reader, "rb") as pipe, contextlib.closing(ours), contextlib.closing(theirs):
        assert pipe.read() == b"through"


@pytest.mark.parametrize("role", ["hub", "host"])
@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (frames.HEADER.pack(99, 1, 0), "malformed frame: unknown kind 99"),
        (frames.HEADER.pack(Kind.CALL, 2, 1 << 30), "oversized frame: 1073741824 bytes"),
        (frames.encode_frame(Kind.CALL, 2, b"{not json"), "malformed call"),
        (frames.encode_frame(Kind.CALL, 2, b'{"method":"x"}'), "unknown method 'x'"),
        (frames.encode_frame(Kind.CALL, 2, b'{"method":"terminal.send"}'), "field `terminal`"),
        (frames.encode_frame(Kind.RESULT, 2, b""), "a caller cannot send RESULT"),
    ],
)
def test_a_bad_frame_gets_its_cause_and_disturbs_nobody(shared_moorage, role, sent, cause):
    pids = shared_moorage.pids()
    with Peer(shared_moorage, role) as peer:
        peer.socket.sendall(sent)
        kind, _, payload = peer.receive()
    assert kind == Kind.ERROR
    assert cause in json.loads(payload)["message"]
    assert shared_moorage.wait_exit(shared_moorage.new("true")) == 0
    assert shared_moorage.pids() == pids


@pytest.mark.parametrize("first", [Hello(999), ListTerminals()])
def test_nothing_is_served_without_a_handshake_on_a_known_version(shared_moorage, first):
    with Peer(shared_moorage, greet=False) as peer:
        peer.send(Kind.CALL, 1, first)
        assert json.loads(peer.receive().payload)["code"] == "version"


def test_a_client_cannot_make_the_calls_of_the_hub(shared_moorage):
    with pytest.raises(MoorageError, match="cannot be called from here"):
        shared_moorage.call(Remove(shared_moorage.new("true")))


def test_starts_at_once_in_a_long_home_with_stale_sockets_make_one_instance(tmp_path):
    moorage = Instance(tmp_path, state="long-" * 30)
    try:
        moorage.start()
        moorage.power_cut()
        stale = {path.stem for path in moorage.home.run.glob("*.sock")}
        assert stale == {"keeper", "host", "hub", "agents"}
        starts = [moorage.popen("new", "--", "cat") for _ in range(4)]
        made = {process.communicate()[0].decode().strip() for process in starts}
        assert {terminal["id"] for terminal in moorage.json("ls")} == made
        assert len(made) == 4
        daemons = {p.pid for p in moorage.processes() if "-m" in p.cmdline()}
        assert daemons == set(moorage.pids().values())
    finally:
        moorage.destroy()


def test_a_home_that_cannot_be_made_is_named(stopped_moorage):
    (stopped_moorage.folder / "file").touch()
    line = stopped_moorage.refusal("ls", env={"MOORAGE_HOME": f"{stopped_moorage.folder}/file/m"})
    assert "file/m" in line
    assert "Not a directory" in line
