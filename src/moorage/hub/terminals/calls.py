"""The calls with which clients create, list, change and close terminals."""

import msgspec

from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import terminals as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Authored, Halves
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, *, terminals: TerminalCatalog) -> None:
    def id_of(wanted: str, channel: Channel) -> str:
        return terminals.resolve(wanted, channel.scope).id

    def find_closed(wanted: str, channel: Channel, missing: MoorageError) -> calls.ClosedTerminal:
        """Look among the closed terminals after `missing` was raised for the open ones."""
        if missing.code == "not_found":
            try:
                return terminals.closed.find(wanted, channel.scope)
            except MoorageError:
                pass
        raise missing

    async def new(call: calls.NewTerminal, channel: Channel) -> Halves:
        if channel.scope is not None:
            if call.location not in (None, channel.scope):
                raise MoorageError("forbidden", f"from here only {channel.scope} can be used")
            parent = call.parent_id and id_of(call.parent_id, channel)
            call = msgspec.structs.replace(call, location=channel.scope, parent_id=parent)
        return await terminals.new(call)

    async def listing(_: calls.ListTerminals, channel: Channel) -> calls.Listing:
        authored = sorted(terminals.within(channel.scope), key=lambda half: half.created_at)
        observed = (terminals.observed.get(half.id) for half in authored)
        return calls.Listing(authored, [half for half in observed if half is not None])

    async def show(call: calls.ShowTerminal, channel: Channel) -> Halves:
        return terminals.halves(id_of(call.terminal, channel))

    async def update(call: calls.UpdateTerminal, channel: Channel) -> Authored:
        fields = {k: v for k, v in msgspec.structs.asdict(call).items() if v is not msgspec.UNSET}
        if fields.get("parent_id"):
            fields["parent_id"] = id_of(fields["parent_id"], channel)
        return terminals.update(id_of(fields.pop("terminal"), channel), **fields)

    async def close(call: calls.CloseTerminal, channel: Channel) -> None:
        try:
            terminal = id_of(call.terminal, channel)
        except MoorageError as missing:
            if not call.purge:
                raise
            await terminals.closed.purge(find_closed(call.terminal, channel, missing).authored.id)
        else:
            await terminals.close(terminal, purge=call.purge)

    async def sleep(call: calls.SleepTerminal, channel: Channel) -> Halves:
        return await terminals.sleep(id_of(call.terminal, channel))

    async def wake(call: calls.WakeTerminal, channel: Channel) -> Halves:
        return await terminals.wake(id_of(call.terminal, channel), call.start)

    async def list_closed(_: calls.ListClosed, channel: Channel) -> list[calls.ClosedTerminal]:
        return terminals.closed.reopenable(channel.scope)

    async def reopen(call: calls.ReopenTerminal, channel: Channel) -> Halves:
        return await terminals.reopen(call.closed, channel.scope)

    async def wait_exit(call: calls.WaitExit, channel: Channel) -> int | None:
        try:
            terminal = id_of(call.terminal, channel)
        except MoorageError as missing:  # A shell that has exited is already closed.
            last = find_closed(call.terminal, channel, missing).observed
            return last.exit_code if last else None
        return await terminals.wait_for_exit(terminal)

    router.add(calls.NewTerminal, new, scoped=True)
    router.add(calls.ListTerminals, listing, scoped=True)
    router.add(calls.ShowTerminal, show, scoped=True)
    router.add(calls.UpdateTerminal, update, scoped=True)
    router.add(calls.CloseTerminal, close, scoped=True)
    router.add(calls.SleepTerminal, sleep, scoped=True)
    router.add(calls.WakeTerminal, wake, scoped=True)
    router.add(calls.ListClosed, list_closed, scoped=True)
    router.add(calls.ReopenTerminal, reopen, scoped=True)
    router.add(calls.WaitExit, wait_exit, scoped=True)
