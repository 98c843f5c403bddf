"""A request to run Commands: its checks, and its fan-out over new worktrees."""

import itertools
import time
import uuid
from pathlib import PurePosixPath

from moorage.hub.core import Hub
from moorage.hub.features.repos import policy
from moorage.hub.features.repos.offers import Offers, Site
from moorage.hub.features.repos.runner import Runner
from moorage.hub.features.repos.runs import Runs, Tracking
from moorage.hub.features.repos.worktrees import Worktrees
from moorage.protocol.checkouts import AddCheckout, FindProgram
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Created
from moorage.protocol.runs import MAX_FAN_OUT, Invocation, StartRuns
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.channel import Channel


class Requests:
    def __init__(self, hub: Hub, offers: Offers, worktrees: Worktrees, runs: Runs) -> None:
        self._hub = hub
        self._offers = offers
        self._worktrees = worktrees
        self._runs = runs
        self._runner = Runner(hub, runs)
        hub.router.add(StartRuns, self._serve_start, scoped=True)

    async def _serve_start(self, call: StartRuns, channel: Channel) -> list[Invocation]:
        started = await self._hub.tasks.finish(self._start(call, channel))
        for run in started if call.wait or not call.worktrees else ():
            await self._runs.until(run, "preparing")
        return [self._runs.whole(run) for run in started]

    async def _start(self, call: StartRuns, channel: Channel) -> list[str]:
        search_path = (call.inherit or {}).get("PATH")
        site = await self._offers.site(call.location, call.cwd, channel, search_path)
        commands = await _checked_commands(site, call, search_path)
        if not call.worktrees:
            return [self._add(call, site, name, commands[name]) for name in call.commands]
        setup = site.setup(call.setup)
        stem = self._worktrees.made_up(
            policy.slug(call.prompt, policy.slug(call.commands[0], "run"))
        )
        exact = bool(call.branch) and call.worktrees == 1
        adding = AddCheckout(site.top, call.branch or stem, call.base, numbered=not exact)
        like = NewTerminal(lifetime=call.lifetime, size=call.size, inherit=call.inherit)
        group, started = str(uuid.uuid4()), list[str]()
        for name in itertools.islice(itertools.cycle(call.commands), call.worktrees):
            try:
                created = await self._worktrees.create(site, adding, setup, like)
            except MoorageError as error:
                so_far = f"after {len(started)} of {call.worktrees} runs: " if started else ""
                raise MoorageError(error.code, so_far + error.message) from None
            started.append(self._add(call, site, name, commands[name], created, group))
        return started

    def _add(
        self,
        call: StartRuns,
        site: Site,
        name: str,
        command: Command,
        created: Created | None = None,
        group: str | None = None,
    ) -> str:
        worktree = created.worktree if created else site.where.worktree
        inside = str(PurePosixPath(site.where.folder).relative_to(site.top))
        lifetime = call.lifetime or self._hub.settings.current.section(TerminalSettings).lifetime
        run = Invocation(
            id=str(uuid.uuid4()),
            command=name,
            prompt=call.prompt,
            location=site.link.location,
            lifetime=lifetime,
            cwd=policy.folder_of(command, worktree.path if worktree else site.top, inside),
            repo=site.where.repo if worktree else None,
            worktree=worktree.path if worktree else None,
            branch=worktree.branch if worktree else None,
            group=group,
            setup_terminal=created.setup_terminal if created else None,
            started_at=time.time(),
        )
        stored = lifetime == "durable"
        tracking = Tracking(prompt=call.prompt, stored=stored, pending=command, size=call.size)
        self._runner.begin(run, tracking, call.inherit)
        return run.id


async def _checked_commands(
    site: Site, call: StartRuns, search_path: str | None
) -> dict[str, Command]:
    """All that can be found wrong is found before any worktree is made."""
    if not 0 <= call.worktrees <= MAX_FAN_OUT or not 1 <= len(call.commands) <= MAX_FAN_OUT:
        raise MoorageError("invalid", f"a run takes 1 to {MAX_FAN_OUT} Commands and worktrees")
    if call.worktrees and call.worktrees < len(call.commands):
        raise MoorageError("invalid", f"{len(call.commands)} Commands need as many worktrees")
    if not call.worktrees and (call.branch or call.base or call.setup):
        raise MoorageError("invalid", "a branch, a base and a set-up are for new worktrees")
    if call.size:
        call.size.check()
    commands = {name: site.command(name) for name in call.commands}
    for name, command in commands.items():
        policy.check_runnable(name, command, call.prompt)
        program = policy.launch_of(command, call.prompt, "file", site.top).argv[0]
        finding = FindProgram(program, command.env.get("PATH", search_path))
        if "/" not in program and not await site.link.call(finding):
            raise MoorageError("not_found", f"the Command {name} needs {program} on the PATH")
    return commands
