"""Prepares every start of an agent: it applies the profile's additions, and carries out wakes.

An agent that the host starts is prepared by a launch step. One that starts in a shell is prepared
when `moorage.agents.launcher` asks.
"""

import logging
import shlex
import sys
import uuid
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from moorage.agents import arguments, identity, launcher
from moorage.agents.masking import is_masked, masked
from moorage.agents.paths import LIFETIME_VARIABLE, REPORTS_VARIABLE
from moorage.agents.resume_record import AgentLaunch
from moorage.home import Home
from moorage.host.agents import launcher_socket, resume_store, session_lookup, waking
from moorage.host.agents.launcher_socket import LauncherAnswer, LauncherRequest
from moorage.host.agents.processes import valid_text
from moorage.host.agents.recording import StartingAgent
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.versions import AcceptedFlags
from moorage.host.ports.blocks import PortBlocks
from moorage.host.shell import set_wrappers
from moorage.host.shell.wrappers import write_wrapper
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.launch_plan import LaunchPlan, shown_argv
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import AgentSettings
from moorage.protocol.errors import MoorageError

log = logging.getLogger(__name__)

_PENDING_WAKE = "agent-wake.1"
_UNMASKED_COMMAND = "agent-command.1"


class _Wake(Struct, frozen=True):
    launch: AgentLaunch
    whole_env: bool  # As in `Resumption`.

    def launch_in(self, live: dict[str, str]) -> AgentLaunch:
        """The launch, given the variables of the terminal or shell that starts it."""
        own = self.launch.env
        env = identity.restored_environment(own, live) if self.whole_env else live | own
        return replace(self.launch, env=env | {"PWD": self.launch.cwd})


class _Prepared(NamedTuple):
    argv: list[str]
    env: dict[str, str]


class AgentLauncher:
    def __init__(
        self, home: Home, agents: AgentRegistry, events: TerminalEvents, ports: PortBlocks
    ) -> None:
        self._home = home
        self._ports = ports
        self._agents = agents
        self._accepted_flags = AcceptedFlags(agents.tasks)
        self._resume_script = agents.reports_folder / "resume"
        self._write_wrappers()
        session_lookup.delete_stale_reports(agents.reports_folder)
        agents.profiles_changed.connect(self._write_wrappers)
        events.ended.connect(lambda terminal: terminal.private_blobs.delete(_PENDING_WAKE))
        link = agents.reports_folder / launcher.SOCKET_LINK
        agents.tasks.start(
            launcher_socket.serve(home.socket("agents"), link, self._answer_launcher)
        )

    def _write_wrappers(self) -> None:
        # With -I and -S, no variable or site package of the user's can break the launcher.
        argv = [sys.executable, "-I", "-S", launcher.__file__, str(self._agents.reports_folder)]
        wrappers = {
            name: [*argv, name]
            for profile in self._agents.profiles.values()
            if profile.launch_args
            or profile.launch_env
            or profile.new_args
            or profile.renames_itself
            for name in profile.commands
            if "/" not in name
        }
        try:
            write_wrapper(self._resume_script, [*argv, launcher.RESUME])
            set_wrappers(self._home, wrappers)
        except OSError as error:
            log.warning("typed agents start without their hooks: %s", error)

    async def prepare(self, terminal: Terminal, plan: LaunchPlan) -> None:
        """The launch step. It runs for every terminal, since any shell may start an agent."""
        agents = self._agents
        for profile in agents.profiles.values():
            for name in set(profile.unset_env) - terminal.launch.env.keys():
                plan.env.pop(name, None)
        agents.starting.pop(terminal.id, None)
        wake = None
        if plan.start == "shell":
            resume_store.stop_resuming(terminal)
        elif plan.start != "new":
            wake = await self._plan_wake(terminal, plan)
        if plan.shell:
            if wake:
                resume_store.remember(terminal, _PENDING_WAKE, wake)
                # The launcher fetches the command. The name is only for the user to read, and the
                # leading space keeps the line out of the history, in shells that are set up so.
                name = wake.launch.argv[0].rpartition("/")[2]
                plan.typed = f" {shlex.join([str(self._resume_script), name])}\r".encode()
            return
        if wake:
            launch = wake.launch_in(plan.env)
        else:
            launch = AgentLaunch(argv=_unmasked_argv(terminal, plan), env=plan.env, cwd=plan.cwd)
            plan.argv = list(launch.argv)
        if prepared := await self._apply_profile(terminal, launch, None):
            plan.argv, plan.env = prepared
        # The agent may also stand after a runner, as in `timeout 900 claude`.
        if plan.start == "new" and any(agents.recognize((word,)) for word in launch.argv):
            _mask_stored_command(terminal, launch)

    async def _plan_wake(self, terminal: Terminal, plan: LaunchPlan) -> _Wake | None:
        """Raises `confirm` if the agent should be resumed, but cannot be or might differ."""
        differences_accepted = plan.start == "anyway"
        if differences_accepted:
            plan.start, plan.approved = "auto", plan.shell
        runs_script = not plan.shell and not self._agents.recognize(terminal.launch.argv)
        if plan.start == "again" and runs_script:
            return None  # The script starts its agent itself.
        found = await waking.find_resumption(self._agents, terminal)
        if found is None:
            return None
        if plan.start == "auto":
            if plan.shell and not found.command.profile.resume_args:
                return None
            if found.why_not or (found.differences and not differences_accepted):
                raise found.refusal()
        launch = found.launch if plan.start == "auto" else found.afresh
        plan.cwd, plan.approved = launch.cwd, True
        return _Wake(launch, found.whole_env)

    async def _answer_launcher(self, request: LauncherRequest) -> LauncherAnswer | None:
        terminal = self._agents.terminals.get(request.env.get("MOORAGE_TERMINAL", ""))
        if terminal is None:
            return None
        if request.argv[0] != launcher.RESUME:
            # The shell may have moved to another worktree since it started.
            env = request.env | await self._ports.variables_in(terminal, request.cwd)
            launch = AgentLaunch(argv=request.argv, env=env, cwd=request.cwd)
            prepared = await self._apply_profile(terminal, launch, request.pid)
            return prepared and LauncherAnswer(*prepared, cwd=None)
        if (wake := resume_store.recall(terminal, _PENDING_WAKE, _Wake)) is None:
            return None
        launch = wake.launch_in(request.env)
        prepared = await self._apply_profile(terminal, launch, request.pid)
        return prepared and LauncherAnswer(*prepared, cwd=launch.cwd)

    async def _apply_profile(
        self, terminal: Terminal, launch: AgentLaunch, pid: int | None
    ) -> _Prepared | None:
        """What to run for `launch`. None if it starts no conversation, and must run as it is."""
        agents = self._agents
        if (command := agents.recognize(launch.argv)) is None:
            return None
        profile, accepted = command.profile, None
        if arguments.may_be_subcommand(command):
            accepted = frozenset[str]()
        elif profile.help_args and (profile.launch_args or profile.new_args):
            seconds = agents.preferences.settings.section(AgentSettings).help_seconds
            accepted = await self._accepted_flags.of(command, launch, seconds)
        argv = arguments.launch_argv(command, str(uuid.uuid4()), accepted)
        session = arguments.named_session(command._replace(arguments=argv[len(command.program) :]))
        agents.starting[terminal.id] = StartingAgent(_as_text(launch), session, pid)
        env = arguments.launch_environment(profile, launch.env)
        env[REPORTS_VARIABLE] = str(agents.reports_folder)
        env[LIFETIME_VARIABLE] = terminal.lifetime
        return _Prepared([*launch.runner, *argv], env)


def _mask_stored_command(terminal: Terminal, launch: AgentLaunch) -> None:
    """Keep the secrets in a new terminal's command out of its record, which is not yet stored."""
    if (argv := masked(launch.argv, launch.env)) != launch.argv:
        resume_store.remember(terminal, _UNMASKED_COMMAND, launch.argv)
        terminal.record.launch = replace(terminal.launch, argv=argv)
        terminal.record.observed = replace(terminal.observed, argv=shown_argv(argv))


def _unmasked_argv(terminal: Terminal, plan: LaunchPlan) -> tuple[str, ...]:
    if plan.start == "new" or not any(map(is_masked, plan.argv)):
        return tuple(plan.argv)
    if argv := resume_store.recall(terminal, _UNMASKED_COMMAND, tuple[str, ...]):
        return argv
    raise MoorageError(
        "confirm", "its command held a secret, which was not stored; wake it with --shell"
    )


def _as_text(launch: AgentLaunch) -> AgentLaunch:
    """Without bytes that are not UTF-8, which cannot be stored."""
    return replace(
        launch,
        argv=tuple(map(valid_text, launch.argv)),
        env={valid_text(name): valid_text(value) for name, value in launch.env.items()},
        cwd=valid_text(launch.cwd),
    )
