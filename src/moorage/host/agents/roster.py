"""Which terminals have an agent in them: noticing one come and go, and passing it its events."""

import asyncio
import os
import time
import weakref
from pathlib import Path

from moorage import screen
from moorage.agents import arguments, keystrokes, profiles, status
from moorage.agents.conversation import Conversation
from moorage.agents.launcher import Typed
from moorage.agents.machine import Alert, Memory
from moorage.home import Home
from moorage.host.agents import probing, session
from moorage.host.agents.leftovers import Leftovers
from moorage.host.agents.tracker import Saved, Tracker, saved_for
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

# An agent that ends this soon after a key was told to.
TYPED_EXIT_SECONDS = 10.0


class Roster:
    def __init__(
        self,
        home: Home,
        terminals: TerminalRegistry,
        events: TerminalEvents,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self.trackers: dict[str, Tracker] = {}
        self.profiles = profiles.in_force(preferences.settings.tables(ProfileSettings))
        self.profiles_changed: Signal[[]] = Signal()
        # Agents that a launch hook has prepared, by terminal, until their process is seen.
        self.launched: dict[str, Typed] = {}
        # By terminal, and held from a prompt's arrival until its turn has begun.
        self.prompting = weakref.WeakValueDictionary[str, asyncio.Lock]()
        # Hooks and the launcher leave their reports here, each named by a pid.
        self.folder = home.run / "agents"
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._home = home
        self._terminals = terminals
        self._preferences = preferences
        self._tasks = tasks
        self._leftovers = Leftovers(events)
        preferences.changed.connect(self._configure)
        events.started.connect(self._started)
        events.changed.connect(self._changed)
        events.output.connect(self._printed)
        events.effect.connect(self._told)
        events.typed.connect(self._typed)
        events.ended.connect(self._ended)

    def recognize(self, argv: tuple[str, ...]) -> arguments.Command | None:
        return arguments.recognize(self.profiles.values(), argv)

    def _configure(self) -> None:
        before, settings = self.profiles, self._preferences.settings
        self.profiles = profiles.in_force(settings.tables(ProfileSettings))
        for tracker in list(self.trackers.values()):
            profile = self._profile(tracker.name)
            tracker.machine.configure(profile, settings.section(AgentSettings), uptime())
            tracker.flush()
            if tracker.session is not None and tracker.name not in self.profiles:
                tracker.session.stop()
                tracker.session = None
                if not tracker.machine.memory.records:
                    self._end(tracker)
                    tracker.terminal.observe(agent=None)
        if self.profiles != before:
            self.profiles_changed.emit()
            for terminal in self._terminals.values():
                self._follow_foreground(terminal)

    def _profile(self, name: str) -> Profile:
        return self.profiles.get(name) or Profile(name=name)

    def _started(self, terminal: Terminal) -> None:
        if saved := saved_for(terminal):
            self._track(terminal, self._profile(saved.name), saved.group, saved)
        elif (typed := self.launched.get(terminal.id)) and (command := self.recognize(typed.argv)):
            self._track(terminal, command.profile, terminal.observed.pid)
        self._follow_foreground(terminal)

    def _changed(self, terminal: Terminal, old: Observed) -> None:
        if terminal.observed.foreground != old.foreground:
            self._follow_foreground(terminal)

    def _printed(self, terminal: Terminal, _: bytes) -> None:
        if tracker := self.trackers.get(terminal.id):
            tracker.printed()

    def _told(self, terminal: Terminal, effect: screen.Effect) -> None:
        tracker = self.trackers.get(terminal.id)
        if isinstance(effect, screen.Status):
            self._reported(terminal, tracker, effect.fields)
        if tracker is None:
            return
        match effect:
            case screen.Title(text) if tracker.has_tty:
                tracker.machine.titled(text, uptime())
            case screen.Bell():
                tracker.machine.signalled(Alert("bell"), uptime())
            case screen.Notification(title, body):
                tracker.machine.signalled(Alert("notification", title, body), uptime())
            case screen.PromptMark("prompt") if tracker.session is None:
                self._end(tracker)  # The shell may be on the far side of an ssh.
                return
            case _:
                return
        tracker.flush()

    def _reported(
        self, terminal: Terminal, tracker: Tracker | None, fields: dict[str, str]
    ) -> None:
        report = status.is_report(fields)
        if report and terminal.running:
            terminal.raise_fact("status", state=fields["state"], reason=fields.get("kind"))
            group = terminal.foreground_group() or terminal.observed.pid
            if tracker is None or (tracker.group != group and group != terminal.observed.pid):
                app = status.name_in(fields, "app")
                known = (each for each in self.profiles.values() if app and each.app == app)
                tracker = self._track(terminal, next(known, Profile(name=app or "program")), group)
        if tracker is None:
            return
        cleared = not status.after_report(tracker.machine.memory.records, fields)
        if cleared and "id" not in fields and tracker.session is None:
            self._end(tracker)
        else:
            tracker.machine.reported(fields, uptime())
            tracker.flush()

    def _typed(self, terminal: Terminal, data: bytes) -> None:
        if tracker := self.trackers.get(terminal.id):
            if tracker.has_tty:
                tracker.machine.typed(data, uptime())
                tracker.flush()
            if tracker.session and any(s == "submit" for s, _ in keystrokes.strokes(data)):
                tracker.session.check_soon()
        elif terminal.observed.last_agent_command and b"\r" in data and not terminal.launch.argv:
            session.leave(terminal)
        if not tracker and terminal.observed.agent is not None and b"\r" in data:
            terminal.observe(agent=None)

    def _ended(self, terminal: Terminal) -> None:
        self.launched.pop(terminal.id, None)
        if tracker := self.trackers.get(terminal.id):
            self._end(tracker, quietly=terminal.record.ending == "suspended")

    def _track(
        self, terminal: Terminal, profile: Profile, group: int | None, saved: Saved | None = None
    ) -> Tracker:
        if old := self.trackers.get(terminal.id):
            self._end(old)
        if saved:
            memory, since = saved.memory, saved.since
        else:
            memory = Memory(since=uptime(), began_below=self._leftovers.last_rows(terminal))
            since = None
        tracker = Tracker(terminal, profile, group, memory, since, self._preferences, self._tasks)
        self.trackers[terminal.id] = tracker
        tracker.machine.titled(self._leftovers.own_title(terminal), uptime())
        tracker.flush()
        tracker.show()
        return tracker

    def _end(self, tracker: Tracker, *, quietly: bool = False) -> None:
        terminal, cut_short = tracker.terminal, tracker.machine.memory.state == "working"
        del self.trackers[terminal.id]
        tracker.end(quietly=quietly)
        if tracker.session is not None and terminal.running:
            if time.monotonic() - terminal.last_input_at < TYPED_EXIT_SECONDS and not cut_short:
                session.leave(terminal)
            elif cut_short and tracker.machine.memory.in_turn and not tracker.machine.interrupted:
                text = "It has ended in the middle of a turn."
                terminal.raise_fact("attention", agent=tracker.name, reason="error", text=text)
        if tracker.session is not None:
            self._tasks.start(asyncio.to_thread(probing.sweep, self.folder))

    def _follow_foreground(self, terminal: Terminal) -> None:
        if not terminal.running:
            return
        tracker, foreground = self.trackers.get(terminal.id), terminal.observed.foreground
        if tracker is not None:
            if tracker.group is not None and _has_ended(tracker.group):
                # A command's own exit is told when the terminal ends.
                if tracker.group != terminal.observed.pid:
                    self._end(tracker)
            else:
                tracker.show()
                tracker.flush()
        pid = foreground.pid if foreground else terminal.observed.pid
        if pid is None or (tracker and tracker.session and tracker.session.pid == pid):
            return
        launched = terminal.id in self.launched and pid == terminal.observed.pid
        if launched or (foreground and self._is_agent(foreground.argv)):
            self._tasks.start(self._identify(terminal, pid))

    def _is_agent(self, argv: tuple[str, ...]) -> bool:
        """Our wrapper has the agent's name, but runs before the launcher has prepared its start."""
        if (command := self.recognize(argv)) is None:
            return False
        return Path(command.program[-1]).parent != wrappers_folder(self._home)

    async def _identify(self, terminal: Terminal, pid: int) -> None:
        started = await asyncio.to_thread(probing.how_started, pid, self.folder)
        tracker, group = self.trackers.get(terminal.id), _group_of(pid)
        if started is None or group is None or not terminal.running:
            return
        if tracker and tracker.session and tracker.session.pid == pid:
            return
        typed = self.launched.pop(terminal.id, None) if pid == terminal.observed.pid else None
        typed = typed or started.typed
        command = self.recognize(typed.argv if typed else started.argv)
        if command is None:
            return
        profile = command.profile
        if tracker is None or tracker.group != group:
            tracker = self._track(terminal, profile, group)
        tracker.machine.configure(profile, tracker.machine.settings, uptime())
        kept, identity = session.stored(terminal), f"{terminal.record.run}/{pid}"
        if kept is None or kept.process != identity:
            named = typed.session if typed else arguments.named_session(command)
            fresh = Conversation(
                profile=profile.name,
                process=identity,
                argv=(*command.program, *command.arguments),
                cwd=terminal.observed.cwd,
                env={name: started.env[name] for name in profile.keep_env if name in started.env},
                session=named,
                began=arguments.resumes(command),
                stored=kept.stored if kept and kept.session == named else None,
            )
            session.store(terminal, fresh)
        tracker.session = session.SessionKeeper(
            terminal, tracker.machine, pid, started.env, self.folder, self._tasks
        )
        tracker.session.check_soon()
        tracker.show()
        tracker.flush()


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _has_ended(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    except OSError:
        return False
    # Its helpers may linger in the group.
    return not probing.is_alive(group)
