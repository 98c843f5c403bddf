"""Holds the environment of a command line that queued tasks, for when those tasks start.

It may have secrets, so it is in the keeper's memory: it outlives a restart, but not a reboot.
"""

import hashlib

import msgspec

from moorage.host.terminal.storage.blob_stores import BlobStore
from moorage.protocol.tasks import GetHeldEnvironment, HoldEnvironment
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

_PREFIX = "batch.1."


def register(router: Router, memory: BlobStore) -> None:
    async def hold(call: HoldEnvironment, _: Channel) -> None:
        needed = {_name(batch) for batch in call.still_needed}
        for name in memory.names():
            if name.startswith(_PREFIX) and name not in needed:
                memory.delete(name)
        memory.put(_name(call.batch), msgspec.json.encode(call.variables))

    async def get(call: GetHeldEnvironment, _: Channel) -> dict[str, str] | None:
        if _name(call.batch) not in memory.names():
            return None
        return msgspec.json.decode(memory.read(_name(call.batch)), type=dict[str, str])

    router.add(HoldEnvironment, hold)
    router.add(GetHeldEnvironment, get)


def _name(batch: str) -> str:
    return _PREFIX + hashlib.sha256(batch.encode()).hexdigest()[:16]
