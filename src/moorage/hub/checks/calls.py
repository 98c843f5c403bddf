"""Serves the calls that start, show, stop and send checks."""

from moorage.hub.checks.failures import CheckFailures
from moorage.hub.checks.records import CheckRecords
from moorage.hub.checks.runner import CheckRunner
from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.keep import worktree_root
from moorage.protocol import checks
from moorage.protocol.commands import REPO_FILE
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import each_change

_AboutCheck = checks.ShowCheck | checks.WatchCheck | checks.StopCheck | checks.SendCheckFailure


def register(
    router: Router,
    *,
    hosts: HostLinks,
    records: CheckRecords,
    runner: CheckRunner,
    failures: CheckFailures,
) -> None:
    async def key_of(call: _AboutCheck, channel: Channel) -> str:
        """The worktree's key. A result is compared with the present files first."""
        link = hosts.link_in_scope(call.location, channel.scope)
        key = f"{link.location}:{call.path}"
        if key not in records.latest:
            key = f"{link.location}:{await worktree_root(link, call.path)}"
        check = records.latest.get(key)
        if check and check.state in ("passing", "failing") and link.connected:
            records.note_tree(key, await link.call(checks.ReadPresentTree(check.worktree)))
        return key

    async def start(call: checks.StartCheck, channel: Channel) -> checks.Check:
        link = hosts.link_in_scope(call.location, channel.scope)
        plan = await runner.plan(link, call.path)
        if not plan.command:
            advice = f"set worktrees.check in the settings or in the repo's {REPO_FILE}"
            raise MoorageError("not_found", f"there is no check; {advice}", cause=checks.NO_CHECK)
        tree = await link.call(checks.ReadPresentTree(plan.worktree))
        return runner.covers(plan, tree, "running") or runner.start(plan)

    async def show(call: checks.ShowCheck, channel: Channel) -> checks.CheckReport:
        key = await key_of(call, channel)
        if call.wait:
            await runner.wait(key)
        return records.report(key)

    async def watch(call: checks.WatchCheck, channel: Channel) -> None:
        key = await key_of(call, channel)
        async for _ in each_change(records.changed, key):
            channel.emit(records.report(key))

    async def stop(call: checks.StopCheck, channel: Channel) -> None:
        runner.stop(await key_of(call, channel))

    async def send(call: checks.SendCheckFailure, channel: Channel) -> checks.Check:
        check = records.report(await key_of(call, channel)).check
        if call.id not in (None, check.id):
            raise MoorageError("conflict", "the check has run again since; nothing was sent")
        if check.state != "failing":
            raise MoorageError("conflict", f"the check is {check.state}, so there is no failure")
        return await failures.send(check)

    router.add(checks.StartCheck, start, scoped=True)
    router.add(checks.ShowCheck, show, scoped=True)
    router.add(checks.WatchCheck, watch, scoped=True)
    router.add(checks.StopCheck, stop, scoped=True)
    router.add(checks.SendCheckFailure, send, scoped=True)
