"""Knows which terminals have an agent. It starts and ends trackers, and passes them events."""

import asyncio
import os
import sys
import time
import weakref
from pathlib import Path

from moorage import screen
from moorage.agents import arguments, keystrokes, launcher, profiles, status
from moorage.agents.launcher import OriginalCommand
from moorage.agents.resume_record import ResumeRecord
from moorage.agents.state_machine import Alert, TrackedState
from moorage.home import Home
from moorage.host.agents import processes, resume_store, session_lookup
from moorage.host.agents.earlier_output import EarlierOutput
from moorage.host.agents.session_watcher import SessionWatcher
from moorage.host.agents.tracker import AgentTracker, SavedTracker, load_saved_tracker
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
        # The commands of agents that the host itself is starting, until their process is seen.
        self.starting: dict[str, OriginalCommand] = {}
        # Each lock is held from a prompt's arrival until its turn has begun.
        self.prompt_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()
        # Agents' hooks and the launcher write their reports here, in files named by pid.
        self.reports_folder = home.run / "agents"
        self.reports_folder.mkdir(mode=0o700, exist_ok=True)
        self._home = home
        self._terminals = terminals
        self._preferences = preferences
        self._tasks = tasks
        self._earlier_output = EarlierOutput(events)
        preferences.changed.connect(self._on_settings_changed)
        events.started.connect(self._on_started)
        events.changed.connect(self._on_changed)
        events.output.connect(self._on_output)
        events.effect.connect(self._on_effect)
        events.typed.connect(self._on_input)
        events.ended.connect(self._on_ended)

    @property
    def launcher_argv(self) -> list[str]:
        """Put before an agent's command, this starts it with its profile's additions."""
        return [sys.executable, "-P", "-m", launcher.__name__, str(self.reports_folder)]

    def recognize(self, argv: tuple[str, ...]) -> arguments.AgentCommand | None:
        return arguments.recognize(self.profiles.values(), argv)

    def _on_settings_changed(self) -> None:
        before, settings = self.profiles, self._preferences.settings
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
            for terminal in self._terminals.values():
                self._follow_foreground(terminal)

    def _profile(self, name: str) -> Profile:
        return self.profiles.get(name) or Profile(name=name)

    def _on_started(self, terminal: Terminal) -> None:
        original = self.starting.get(terminal.id)
        if saved := load_saved_tracker(terminal):
            self._track(terminal, self._profile(saved.name), saved.group, saved)
        elif original and (command := self.recognize(original.argv)):
            self._track(terminal, command.profile, terminal.observed.pid)
        self._follow_foreground(terminal)

    def _on_changed(self, terminal: Terminal, old: Observed) -> None:
        if terminal.observed.foreground != old.foreground:
            self._follow_foreground(terminal)

    def _on_output(self, terminal: Terminal, _: bytes) -> None:
        if tracker := self.trackers.get(terminal.id):
            tracker.on_output()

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
            if tracker.has_tty:
                tracker.machine.on_input(data, uptime())
                tracker.flush()
            if tracker.session_watcher and any(s.kind == "submit" for s in keystrokes.parse(data)):
                tracker.session_watcher.check_soon()
        elif terminal.observed.last_agent_command and b"\r" in data and not terminal.launch.argv:
            # The user has run another command in the shell that the agent ran in.
            resume_store.stop_resuming(terminal)
        # An agent stays listed as `exited` until the next Enter.
        if not tracker and terminal.observed.agent is not None and b"\r" in data:
            terminal.observe(agent=None)

    def _on_ended(self, terminal: Terminal) -> None:
        self.starting.pop(terminal.id, None)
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
            terminal, profile, group, current, since, self._preferences, self._tasks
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
            self._tasks.start(
                asyncio.to_thread(session_lookup.delete_stale_reports, self.reports_folder)
            )

    def _follow_foreground(self, terminal: Terminal) -> None:
        """End the tracker of an agent that has exited, and look for a new agent."""
        if not terminal.running:
            return
        tracker, foreground = self.trackers.get(terminal.id), terminal.observed.foreground
        if tracker is not None:
            if tracker.group is not None and _group_has_ended(tracker.group):
                # If the agent is the terminal's own program, `_on_ended` reports its exit.
                if tracker.group != terminal.observed.pid:
                    self._end(tracker)
            else:
                tracker.publish()
                tracker.flush()
        pid = foreground.pid if foreground else terminal.observed.pid
        if pid is None or (tracker and tracker.pid == pid):
            return
        launched = terminal.id in self.starting and pid == terminal.observed.pid
        if launched or (foreground and self._is_agent(foreground.argv)):
            self._tasks.start(self._identify(terminal, pid))

    def _is_agent(self, argv: tuple[str, ...]) -> bool:
        """True for an agent's command, but not for our shell wrapper, which has the same name."""
        if (command := self.recognize(argv)) is None:
            return False
        return Path(command.program[-1]).parent != wrappers_folder(self._home)

    async def _identify(self, terminal: Terminal, pid: int) -> None:
        """Match a process to a profile, track it, and record how to resume it."""
        started = await asyncio.to_thread(processes.how_started, pid, self.reports_folder)
        tracker, group = self.trackers.get(terminal.id), _group_of(pid)
        if started is None or group is None or not terminal.running:
            return
        if tracker and tracker.pid == pid:
            return
        original = self.starting.pop(terminal.id, None) if pid == terminal.observed.pid else None
        original = original or started.original
        command = self.recognize(original.argv if original else started.argv)
        if command is None:
            return
        profile = command.profile
        if tracker is None or tracker.group != group:
            tracker = self._track(terminal, profile, group)
        tracker.machine.configure(profile, tracker.machine.settings, uptime())
        previous, process_id = resume_store.load(terminal), f"{terminal.record.run}/{pid}"
        if previous is None or previous.process != process_id:
            session = original.session if original else arguments.named_session(command)
            same_session = previous is not None and previous.session == session
            record = ResumeRecord(
                profile=profile.name,
                process=process_id,
                argv=(*command.program, *command.arguments),
                cwd=terminal.observed.cwd,
                env={name: started.env[name] for name in profile.keep_env if name in started.env},
                session=session,
                began=arguments.resumes_session(command),
                session_glob=previous.session_glob if previous and same_session else None,
            )
            resume_store.save(terminal, record)
        tracker.session_watcher = SessionWatcher(
            terminal, tracker.machine, pid, started.env, self.reports_folder, self._tasks
        )
        tracker.session_watcher.check_soon()
        tracker.publish()
        tracker.flush()


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _group_has_ended(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    except OSError:
        return False
    # Helper processes can keep the group alive, so check its leader, which is the agent.
    return not processes.is_alive(group)
