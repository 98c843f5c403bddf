"""An error's cause, from where it is raised to the program that matches it."""

import asyncio

import pytest

from moorage.protocol.errors import CONNECTION_LOST, Failure, MoorageError
from moorage.protocol.system import GetStatus
from moorage.rpc.callee import encode_error
from moorage.rpc.channel import decode
from moorage.rpc.sockets import dial_unix, serve_unix


def test_an_error_without_a_cause_has_no_such_field():
    payload = encode_error(MoorageError("failed", "no"))
    assert payload == b'{"code":"failed","message":"no"}'
    assert decode(payload, Failure).to_error().cause is None


def test_a_cause_passes_a_relay_even_if_this_release_does_not_know_it(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")

    async def fail(_call, _channel):
        raise MoorageError("conflict", "no", cause="added_later")

    async def call_through_relay():
        async with await serve_unix(folder / "a", fail), dial_unix(folder / "a", "host") as host:
            relay = await serve_unix(folder / "b", host.relay)
            async with relay, dial_unix(folder / "b", "hub") as hub:
                await host.hello()
                await hub.hello()
                with pytest.raises(MoorageError) as unknown:
                    await hub.call(GetStatus())
                host.lost(None)
                with pytest.raises(MoorageError) as lost:
                    await hub.call(GetStatus())
        return [(each.value.code, each.value.cause) for each in (unknown, lost)]

    assert asyncio.run(call_through_relay()) == [
        ("conflict", "added_later"),
        ("unreachable", CONNECTION_LOST),
    ]
