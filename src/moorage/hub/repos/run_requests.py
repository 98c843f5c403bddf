"""Handles a request to run Commands: validates it, creates any worktrees, and begins the runs."""

import itertools
import time
import uuid

from msgspec.structs import replace

from moorage.agents import profiles
from moorage.hub.repos import agent_options, policy
from moorage.hub.repos.commands import CommandCatalog, CommandFolder
from moorage.hub.repos.run_records import RunRecords, RunTracking
from moorage.hub.repos.runner import Runner
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.settings.live import LiveSettings
from moorage.protocol.checkouts import AddCheckout, FindProgram
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.profiles import ProfileSettings
from moorage.protocol.projects import Created, some_of
from moorage.protocol.runs import MAX_FAN_OUT, Invocation, StartRuns
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.tasks import AgentChoice
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class RunRequests:
    def __init__(
        self,
        settings: LiveSettings,
        commands: CommandCatalog,
        worktrees: WorktreeManager,
        runs: RunRecords,
        runner: Runner,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._commands = commands
        self._worktrees = worktrees
        self._runs = runs
        self._runner = runner
        self._tasks = tasks

    def register(self, router: Router) -> None:
        router.add(StartRuns, self._serve_start, scoped=True)

    async def runnable(
        self,
        folder: CommandFolder,
        choice: AgentChoice,
        prompt: str,
        search_path: str | None,
        installed: set[str] | None = None,
    ) -> Command:
        """The chosen Command, once it is known that it can be started with this prompt.

        `installed` collects the Commands whose programs were found, so that a list asks only once.
        """
        name, installed = choice.command, set() if installed is None else installed
        command = folder.command(name)
        if choice.model or choice.permission_mode:
            agents = profiles.in_force(self._settings.current.tables(ProfileSettings)).values()
            command = agent_options.with_choices(
                name, command, agents, choice.model, choice.permission_mode
            )
        policy.check_runnable(name, command, prompt)
        program = policy.launch_of(command, prompt, "file", folder.root).argv[0]
        find_call = FindProgram(program, command.env.get("PATH", search_path))
        if not (name in installed or "/" in program or await folder.link.call(find_call)):
            raise MoorageError("not_found", f"the Command {name} needs {program} on the PATH")
        installed.add(name)
        return command

    async def _serve_start(self, call: StartRuns, channel: Channel) -> list[Invocation]:
        started = await self._tasks.finish(self._start(call, channel))
        for run in started if call.wait or not call.worktrees else ():
            await self._runs.wait_while(run, "preparing")
        return [self._runs.with_full_prompt(run) for run in started]

    async def _start(self, call: StartRuns, channel: Channel) -> list[str]:
        search_path = (call.inherit or {}).get("PATH")
        folder = await self._commands.survey(call.location, call.cwd, channel, search_path)
        _check(call)
        commands = {}
        for name in call.commands:
            choice = AgentChoice(name, call.model, call.permission_mode)
            commands[name] = await self.runnable(folder, choice, call.prompt, search_path)
        if not call.worktrees:
            return [self._begin_run(call, folder, name, commands[name]) for name in call.commands]
        setup = folder.setup(call.setup)
        stem = self._worktrees.prefixed_branch(
            policy.slug(call.prompt, policy.slug(call.commands[0], "run"))
        )
        exact = bool(call.branch) and call.worktrees == 1
        add_call = AddCheckout(
            folder.root, call.branch or stem, call.base, numbered=not exact, fresh=call.fresh
        )
        template = NewTerminal(lifetime=call.lifetime, size=call.size, inherit=call.inherit)
        group, started, branches = call.group or str(uuid.uuid4()), list[str](), list[str]()
        for name in itertools.islice(itertools.cycle(call.commands), call.worktrees):
            try:
                created = await self._worktrees.create(folder, add_call, setup, template)
            except MoorageError as error:
                count = f"{len(started)} of {call.worktrees}"
                so_far = f"after {count} runs ({some_of(branches)}): " if started else ""
                raise MoorageError(error.code, so_far + error.message, cause=error.cause) from None
            started.append(self._begin_run(call, folder, name, commands[name], created, group))
            branches.append(created.worktree.branch or created.worktree.path)
            # Rivals start from one commit, even if their base moves meanwhile.
            add_call = replace(add_call, at=created.commit)
        return started

    def _begin_run(
        self,
        call: StartRuns,
        folder: CommandFolder,
        name: str,
        command: Command,
        created: Created | None = None,
        group: str | None = None,
    ) -> str:
        worktree = created.worktree if created else folder.where.worktree
        root = worktree.path if worktree else folder.root
        lifetime = call.lifetime or self._settings.current.section(TerminalSettings).lifetime
        run = Invocation(
            id=str(uuid.uuid4()),
            command=name,
            prompt=call.prompt,
            location=folder.link.location,
            lifetime=lifetime,
            cwd=policy.folder_of(command, root, folder.subfolder),
            repo=folder.where.repo if worktree else None,
            worktree=worktree.path if worktree else None,
            branch=worktree.branch if worktree else None,
            group=group,
            setup_terminal=created.setup_terminal if created else None,
            started_at=time.time(),
            warnings=created.warnings if created else (),
            model=call.model,
            permission_mode=call.permission_mode,
        )
        stored = lifetime == "durable"
        tracking = RunTracking(prompt=call.prompt, stored=stored, pending=command, size=call.size)
        self._runner.begin(run, tracking, call.inherit)
        return run.id


def _check(call: StartRuns) -> None:
    if not 0 <= call.worktrees <= MAX_FAN_OUT or not 1 <= len(call.commands) <= MAX_FAN_OUT:
        raise MoorageError("invalid", f"a run takes 1 to {MAX_FAN_OUT} Commands and worktrees")
    if call.worktrees and call.worktrees < len(call.commands):
        raise MoorageError("invalid", f"{len(call.commands)} Commands need as many worktrees")
    if not call.worktrees and (call.branch or call.base or call.setup or call.fresh):
        raise MoorageError(
            "invalid", "a branch, a base, a fresh start and a set-up are for new worktrees"
        )
    if call.size:
        call.size.check()
