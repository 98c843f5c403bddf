"""The hub's calls that start and end terminals. Each runs to its end even if the hub dies."""

from moorage.host import lifecycle
from moorage.host.core import Host
from moorage.protocol.hosts import Remove, Respawn, Spawn, Suspend
from moorage.protocol.records import Observed
from moorage.rpc.channel import Channel


def install(host: Host) -> None:
    finish = host.tasks.finish

    async def spawn(call: Spawn, _: Channel) -> Observed:
        return await finish(lifecycle.spawn(host, call))

    async def respawn(call: Respawn, _: Channel) -> Observed:
        return await finish(lifecycle.respawn(host, host.terminal(call.id), call.start))

    async def suspend(call: Suspend, _: Channel) -> Observed:
        return await finish(lifecycle.suspend(host, host.terminal(call.id)))

    async def remove(call: Remove, _: Channel) -> None:
        if terminal := host.terminals.get(call.id):
            await finish(lifecycle.remove(host, terminal))

    host.router.add(Spawn, spawn)
    host.router.add(Respawn, respawn)
    host.router.add(Suspend, suspend)
    host.router.add(Remove, remove)
