"""Knows which terminals have an agent. It starts and ends trackers, and passes them events."""

import asyncio
import time
import weakref
from pathlib import Path

from moorage import screen
from moorage.agents import arguments, keystrokes, profiles, status
from moorage.agents.state_machine import Alert, TrackedState
from moorage.home import Home
from moorage.host.agents import processes, recording, resume_store, session_lookup
from moorage.host.agents.earlier_output import EarlierOutput
from moorage.host.agents.recording import StartingAgent
from moorage.host.agents.session_watcher import SessionWatcher
from moorage.host.agents.tracker import AgentTracker, SavedTracker, load_saved_tracker
from moorage.host.debouncer import Debouncer
from moorage.host.preferences import Preferences
from moorage.host.shell import wrappers_folder
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import AgentSettings
from moorage.protocol.profile_schema import Profile
from moorage.protocol.profiles import ProfileSettings
from moorage.protocol.records import Observed
from moorage.rpc.clock import uptime
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

# An agent that exits this soon after a key is taken to have been quit by the user.
USER_QUIT_SECONDS = 10.0
# A script's child that has given up the terminal is checked this often and this long for its exit.
EXIT_CHECK_SECONDS, EXIT_SECONDS = 0.3, 8.0
# Agents turn bracketed paste on as they start, and off as they end. No other event tells of one
# that is a script's child.
_PASTE_MODE = b"\x1b[?2004"


class AgentRegistry:
    def __init__(
        self,
        home: Home,
        terminals: TerminalRegistry,
        events: TerminalEvents,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        # `trackers`, `starting` and `prompt_locks` are keyed by terminal id.
        self.trackers: dict[str, AgentTracker] = {}
        self.profiles = profiles.in_force(preferences.settings.tables(ProfileSettings))
        self.profiles_changed: Signal[[]] = Signal()
        self.starting: dict[str, StartingAgent] = {}
        # Each lock is held from a prompt's arrival until its turn has begun.
        self.prompt_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()
        # Agents' hooks write their reports here, in files named by pid.
        self.reports_folder = home.run / "agents"
        self.reports_folder.mkdir(mode=0o700, exist_ok=True)
        self._home = home
        self.terminals = terminals
        self.preferences = preferences
        self.tasks = tasks
        self._searches: dict[str, Debouncer] = {}
        # By terminal id, the last process group that turned on bracketed paste.
        self._interactive_groups: dict[str, int | None] = {}
        self._exits_by: dict[str, float] = {}
        self._earlier_output = EarlierOutput(events)
        preferences.changed.connect(self._on_settings_changed)
        events.started.connect(self._on_started)
        events.changed.connect(self._on_changed)
        events.output.connect(self._on_output)
        events.effect.connect(self._on_effect)
        events.typed.connect(self._on_input)
        events.ended.connect(self._on_ended)

    def recognize(self, argv: tuple[str, ...]) -> arguments.AgentCommand | None:
        return arguments.recognize(self.profiles.values(), argv)

    def _on_settings_changed(self) -> None:
        before, settings = self.profiles, self.preferences.settings
        self.profiles = profiles.in_force(settings.tables(ProfileSettings))
        for tracker in list(self.trackers.values()):
            profile = self._profile(tracker.name)
            tracker.machine.configure(profile, settings.section(AgentSettings), uptime())
            tracker.flush()
            if tracker.session_watcher is not None and tracker.name not in self.profiles:
                tracker.session_watcher.stop()
                tracker.session_watcher = None
                if not tracker.machine.current.reports:
                    self._end(tracker)
                    tracker.terminal.observe(agent=None)
        if self.profiles != before:
            self.profiles_changed.emit()
            for terminal in self.terminals.values():
                self._follow_foreground(terminal)

    def _profile(self, name: str) -> Profile:
        return self.profiles.get(name) or Profile(name=name)

    def _on_started(self, terminal: Terminal) -> None:
        starting = self.starting.get(terminal.id)
        command = starting and self.recognize(starting.launch.argv)
        if saved := load_saved_tracker(terminal):
            self._track(terminal, self._profile(saved.name), saved.group, saved)
        elif command and not arguments.may_be_subcommand(command):
            self._track(terminal, command.profile, terminal.observed.pid)
        self._follow_foreground(terminal)

    def _on_changed(self, terminal: Terminal, old: Observed) -> None:
        if terminal.observed.foreground != old.foreground:
            self._follow_foreground(terminal)
        errors = [
            c.error if (c := each.conversation) else None for each in (old, terminal.observed)
        ]
        if errors[0] != errors[1] and (tracker := self.trackers.get(terminal.id)):
            tracker.publish()  # The error may be a limit.

    def _on_output(self, terminal: Terminal, data: bytes) -> None:
        if tracker := self.trackers.get(terminal.id):
            tracker.on_output()
        if _PASTE_MODE in data and (group := terminal.foreground_group()):
            if group == terminal.observed.pid and not terminal.launch.argv:
                return  # The shell's own prompt.
            if _PASTE_MODE + b"h" in data:
                self._interactive_groups[terminal.id] = group
            if _PASTE_MODE + b"l" in data:
                self._exits_by[terminal.id] = time.monotonic() + EXIT_SECONDS
            self._look_for_agent(terminal)

    def _on_effect(self, terminal: Terminal, effect: screen.Effect) -> None:
        tracker = self.trackers.get(terminal.id)
        if isinstance(effect, screen.StatusReport):
            self._on_status(terminal, tracker, effect.fields)
        if tracker is None:
            return
        match effect:
            case screen.Title(text) if tracker.has_tty:
                tracker.machine.on_title(text, uptime())
            case screen.Bell():
                tracker.machine.on_alert(Alert("bell"), uptime())
            case screen.Notification(title, body):
                tracker.machine.on_alert(Alert("notification", title, body), uptime())
            case screen.PromptMark("prompt") if tracker.session_watcher is None:
                # With no process to watch, as behind ssh, a shell prompt is the sign of an exit.
                self._end(tracker)
                return
            case _:
                return
        tracker.flush()

    def _on_status(
        self, terminal: Terminal, tracker: AgentTracker | None, fields: dict[str, str]
    ) -> None:
        if status.is_report(fields) and terminal.running:
            terminal.raise_fact("status", state=fields["state"], reason=fields.get("kind"))
            group = terminal.foreground_group() or terminal.observed.pid
            if tracker is None or (tracker.group != group and group != terminal.observed.pid):
                app = status.name_field(fields, "app")
                known = (each for each in self.profiles.values() if app and each.app == app)
                tracker = self._track(terminal, next(known, Profile(name=app or "program")), group)
                self._look_for_agent(terminal)
        if tracker is None:
            return
        cleared = not status.after_report(tracker.machine.current.reports, fields)
        if cleared and "id" not in fields and tracker.session_watcher is None:
            self._end(tracker)
        else:
            tracker.machine.on_status(fields, uptime())
            tracker.flush()

    def _on_input(self, terminal: Terminal, data: bytes) -> None:
        if tracker := self.trackers.get(terminal.id):
            if tracker.session_watcher and any(s.kind == "submit" for s in keystrokes.parse(data)):
                tracker.session_watcher.submitting()
                self._look_for_agent(terminal)  # A script's child may have died without a word.
            if tracker.has_tty:
                tracker.machine.on_input(data, uptime())
                tracker.flush()
        elif terminal.observed.last_agent_command and b"\r" in data and not terminal.launch.argv:
            # The user has run another command in the shell that the agent ran in.
            resume_store.stop_resuming(terminal)
        # An agent stays listed as `exited` until the next Enter.
        if not tracker and terminal.observed.agent is not None and b"\r" in data:
            terminal.observe(agent=None)

    def _on_ended(self, terminal: Terminal) -> None:
        self.starting.pop(terminal.id, None)
        self._interactive_groups.pop(terminal.id, None)
        self._exits_by.pop(terminal.id, None)
        if search := self._searches.pop(terminal.id, None):
            search.stop()
        if tracker := self.trackers.get(terminal.id):
            self._end(tracker, quietly=terminal.record.ending == "suspended")

    def _track(
        self,
        terminal: Terminal,
        profile: Profile,
        group: int | None,
        saved: SavedTracker | None = None,
    ) -> AgentTracker:
        if old := self.trackers.get(terminal.id):
            self._end(old)
        if saved:
            current, since = saved.machine_state, saved.since
        else:
            current = TrackedState(
                since=uptime(), rows_before_start=self._earlier_output.last_rows(terminal)
            )
            since = None
        tracker = AgentTracker(
            terminal, profile, group, current, since, self.preferences, self.tasks
        )
        self.trackers[terminal.id] = tracker
        tracker.machine.on_title(self._earlier_output.own_title(terminal), uptime())
        tracker.flush()
        tracker.publish()
        return tracker

    def _end(self, tracker: AgentTracker, *, quietly: bool = False) -> None:
        terminal, machine = tracker.terminal, tracker.machine
        was_working = machine.current.state == "working"
        del self.trackers[terminal.id]
        tracker.end(quietly=quietly)
        if tracker.session_watcher is not None and terminal.running:
            if time.monotonic() - terminal.last_input_at < USER_QUIT_SECONDS and not was_working:
                resume_store.stop_resuming(terminal)
            elif was_working and machine.current.in_turn and not machine.interrupted:
                text = "It has ended in the middle of a turn."
                terminal.raise_fact("attention", agent=tracker.name, reason="error", text=text)
        if tracker.session_watcher is not None:
            self.tasks.start(
                asyncio.to_thread(session_lookup.delete_stale_reports, self.reports_folder)
            )

    def _follow_foreground(self, terminal: Terminal) -> None:
        """End the tracker of an agent that has exited, and look for a new agent."""
        if not terminal.running:
            return
        tracker, foreground = self.trackers.get(terminal.id), terminal.observed.foreground
        if tracker is not None:
            if tracker.group is not None and processes.group_has_ended(tracker.group):
                # If the agent is the terminal's own program, `_on_ended` reports its exit.
                if tracker.group != terminal.observed.pid:
                    self._end(tracker)
            else:
                tracker.publish()
                tracker.flush()
        if (
            terminal.id in self.starting
            or (foreground and self.recognize(foreground.argv))
            or (tracker and tracker.pid is None)
        ):
            self._look_for_agent(terminal)

    def _look_for_agent(self, terminal: Terminal, within: float = 0) -> None:
        if terminal.id not in self._searches:
            self._searches[terminal.id] = Debouncer(lambda: self._search(terminal), self.tasks)
        self._searches[terminal.id].run_within(within)

    def _recognize_process(self, argv: tuple[str, ...]) -> arguments.AgentCommand | None:
        """Like `recognize`, but not for our shell wrapper, which has the agent's name."""
        command = self.recognize(argv)
        is_wrapper = command and Path(command.program[-1]).parent == wrappers_folder(self._home)
        return None if is_wrapper else command

    async def _search(self, terminal: Terminal) -> None:
        """Match a foreground process to a profile, track it, and record how to resume it."""
        tracker, group = self.trackers.get(terminal.id), terminal.foreground_group()
        if tracker and tracker.pid is not None and tracker.group == group:
            if tracker.pid == group:
                return
            if processes.is_alive(tracker.pid):
                if time.monotonic() < self._exits_by.get(terminal.id, 0):
                    self._look_for_agent(terminal, EXIT_CHECK_SECONDS)
                return
            self._end(tracker)  # The script that ran it goes on.
        if group is None:
            return
        starting = self.starting.get(terminal.id)
        agent = await recording.identify(terminal, group, starting, self._recognize_process)
        if agent is None or not terminal.running or self.starting.get(terminal.id) is not starting:
            return
        tracker, profile = self.trackers.get(terminal.id), agent.command.profile
        if tracker is None or tracker.group != group:
            is_interactive = self._interactive_groups.get(terminal.id) == group
            if arguments.may_be_subcommand(agent.command) and not is_interactive:
                return
            tracker = self._track(terminal, profile, group)
        self.starting.pop(terminal.id, None)
        tracker.machine.configure(profile, tracker.machine.settings, uptime())
        recording.store(terminal, agent)
        tracker.session_watcher = SessionWatcher(
            terminal,
            tracker.machine,
            agent.pid,
            agent.launch.env,
            self.reports_folder,
            self.tasks,
            lambda: self._sessions_outside(terminal),
        )
        tracker.session_watcher.check_soon()
        tracker.publish()
        tracker.flush()

    def _sessions_outside(self, terminal: Terminal) -> set[str]:
        others = (each for each in self.terminals.values() if each is not terminal)
        return {session for each in others if (session := each.observed.agent_session)}
