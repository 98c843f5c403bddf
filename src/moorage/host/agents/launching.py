"""Applies a profile's additions to every start of an agent.

An agent that the host starts gets them from a launch step. One that is typed at a shell gets them
from a wrapper that runs `moorage.agents.launcher`.
"""

import logging

import msgspec

from moorage.agents import launcher
from moorage.home import Home
from moorage.home.files import write_atomically
from moorage.host.agents import resume_store, session_lookup, waking
from moorage.host.agents.registry import AgentRegistry
from moorage.host.shell import set_wrappers
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.launch_plan import LaunchPlan
from moorage.host.terminal.terminal import Terminal

log = logging.getLogger(__name__)


class AgentLauncher:
    def __init__(self, home: Home, agents: AgentRegistry, events: TerminalEvents) -> None:
        self._home = home
        self._agents = agents
        self._write_wrappers()
        session_lookup.delete_stale_reports(agents.reports_folder)
        agents.profiles_changed.connect(self._write_wrappers)
        events.removed.connect(
            lambda terminal: waking.wake_script(agents, terminal).unlink(missing_ok=True)
        )

    def _write_wrappers(self) -> None:
        """Write the shells' wrappers, and the file of profiles that the launcher reads."""
        agents = self._agents
        profiles = list(agents.profiles.values())
        wrappers = {
            name: [*agents.launcher_argv, name]
            for profile in profiles
            for name in profile.commands
            if "/" not in name and (profile.launch_args or profile.launch_env or profile.new_args)
        }
        try:
            write_atomically(
                agents.reports_folder / launcher.PROFILES_FILE, msgspec.json.encode(profiles)
            )
            set_wrappers(self._home, wrappers)
        except OSError as error:
            log.warning("typed agents start without their hooks: %s", error)

    async def prepare(self, terminal: Terminal, plan: LaunchPlan) -> None:
        """The launch step. It runs for every terminal, since any shell may start an agent."""
        agents = self._agents
        for profile in agents.profiles.values():
            for name in set(profile.unset_env) - terminal.launch.env.keys():
                plan.env.pop(name, None)
        if plan.start == "shell":
            resume_store.stop_resuming(terminal)
        elif plan.start != "new":
            await waking.plan_wake(agents, terminal, plan)
        agents.starting.pop(terminal.id, None)
        if not plan.shell and (command := agents.recognize(tuple(plan.argv))):
            argv, plan.env, original = launcher.prepare(command, plan.env, agents.reports_folder)
            plan.argv, agents.starting[terminal.id] = list(argv), original
