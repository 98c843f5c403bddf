"""Sessions of the real agents, marked with the state that a user would see.

The marks come from the keys and the mock's replies, and never from Moorage's own rules, which the
recordings test. `working` is at the key that submits or approves, and `waiting` when the dialog
shows. `idle` is when the input box first shows, the mock ends a reply, or Esc is pressed.
`error` is when a turn's error shows, after which the agent is idle too.
"""

import json
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from scripts.recording.terminal import RecordingTerminal
from tests.agents import model_service, real_agents

SIZE = (100, 30)
FIRST_WORDS, LAST_WORDS = "Here is the result", "Nothing else changed"
REPLY = f"""{FIRST_WORDS}, with **bold** text and `code`:

| File | Note |
| --- | --- |
| hello.txt | 你好，世界 🚀 |
| café.md | こんにちは ✅ |

```python
print("hello")
```

{LAST_WORDS}."""
ESCAPE, FOCUS_OUT = "\x1b", "\x1b[O"
STATUS_REPLY = b"\x1b]7501"


class Interface(NamedTuple):
    """What the script needs to know to use one agent."""

    input_box: str
    permission_dialog: str
    flags: tuple[str, ...] = ()
    escapes_to_interrupt: int = 1
    approval: str = "\r"
    follows_focus: bool = True
    # For one that is slow to react to a key. Its work is then marked by when this shows.
    work_sign: str = ""


INTERFACES = {
    "claude": Interface("^❯", "Do you want to proceed"),
    "codex": Interface("mock.* · ", "Would you like to run", ("--no-daemon",)),
    "gemini": Interface("Type your message", "Allow once"),
    "opencode": Interface(r"ctrl\+p commands", "Permission required", escapes_to_interrupt=2),
    "pi": Interface(r"\(mock\) mock", ""),
    "copilot": Interface("open sidebar", "Do you want to run"),
    "cline": Interface("❯ What can I do", "Approve tool call", approval="y"),
    "qwen": Interface("Type your message", "Allow execution", work_sign="esc to"),
    "kimi": Interface("context: ", "Run this command", work_sign="^ +[⠁-⣿🌑-🌘]"),
    "vibe": Interface("tokens ", "Allow once"),
    "kilo": Interface(r"ctrl\+p commands", "Permission required", work_sign="esc interrupt"),
    "aider": Interface(
        "^>",
        "Run shell command",
        approval="y\r",
        follows_focus=False,
        work_sign=r"(Waiting for .*|^Running .*)\s*\Z",
    ),
}


class User:
    """Uses an agent at a person's pace, and marks each change of state."""

    def __init__(self, agent: str, terminal: RecordingTerminal, service) -> None:
        self.terminal, self._service = terminal, service
        self._interface = INTERFACES[agent]
        self._program = str(real_agents.installed(agent))
        self._flags = [*real_agents.AGENTS[agent].flags, *self._interface.flags]
        self._turns = 0

    def start(self, *flags: str) -> None:
        self.terminal.start([self._program, *flags, *self._flags])
        self.sees(self._interface.input_box, "idle")
        self.terminal.listen(2)
        if self._interface.follows_focus:
            self.terminal.type(FOCUS_OUT)  # Some agents notify only a window without the focus.

    def prompts(self, text: str) -> None:
        # The turn's number tells its reply from the earlier ones on the screen.
        self._turns += 1
        reply = REPLY.replace(FIRST_WORDS, f"{FIRST_WORDS} {self._turns}")
        reply = reply.replace(LAST_WORDS, f"{LAST_WORDS} {self._turns}")
        self._service.reply = reply.splitlines(keepends=True)
        self.terminal.type(f"\x1b[200~{text}\x1b[201~")
        self.terminal.listen(0.7)
        self.presses("\r", "working")

    def presses(self, key: str, state: str) -> None:
        self.terminal.type(key)
        if state == "working":
            self.terminal.wait_for(self._interface.work_sign)
        self.terminal.mark(state)

    def sees(self, pattern: str, state: str) -> None:
        self.terminal.wait_for(pattern)
        self.terminal.mark(state)
        self.terminal.listen(1.5)

    def sees_permission_dialog(self) -> None:
        self.sees(self._interface.permission_dialog, "waiting")

    def sees_reply_begin(self) -> None:
        self.terminal.wait_for(f"{FIRST_WORDS} {self._turns}")

    def sees_reply_end(self) -> None:
        self.terminal.wait_for(f"{LAST_WORDS} {self._turns}")
        sign = self._interface.work_sign
        while self.terminal.shows(sign) if sign else self._service.streaming:
            self.terminal.listen(0.02)
        self.terminal.mark("idle")
        self.terminal.listen(2)

    def approves(self) -> None:
        if self._interface.permission_dialog:
            self.sees_permission_dialog()
            self.presses(self._interface.approval, "working")

    def prompts_in_vain(self, text: str) -> None:
        self._service.released.clear()
        self.prompts(text)
        self.terminal.listen(3)
        self._service.refusing = True
        self._service.released.set()
        self.sees("mock declines", "error")

    def interrupts(self) -> None:
        for _ in range(self._interface.escapes_to_interrupt - 1):
            self.terminal.type(ESCAPE)
            self.terminal.listen(0.3)
        self.declines()

    def declines(self) -> None:
        self.presses(ESCAPE, "idle")
        self.terminal.listen(2)

    def kills(self) -> None:
        self.terminal.end(signal.SIGKILL)
        self.terminal.mark("exited")

    def quits(self) -> None:
        for seconds in (0.3, 5):
            self.terminal.type("\x03")
            self.terminal.listen(seconds)
        self.kills()


def approved_turn(user: User) -> None:
    # With its query unanswered, Claude Code shows its state in the title instead.
    user.terminal.withheld_replies = (STATUS_REPLY,)
    user.start()
    user.prompts("MAKE a file")
    user.sees_permission_dialog()
    user.presses("\r", "working")
    user.sees_reply_end()
    user.quits()


def approved_turn_and_error(user: User) -> None:
    user.start()
    user.prompts("MAKE a file")
    user.approves()
    user.sees_reply_end()
    user.prompts_in_vain("Try this")
    user.kills()


def reply_with_a_command(user: User) -> None:
    """Aider asks only once its reply has ended."""
    user.start()
    user.prompts("MAKE a file")
    user.approves()
    user.sees(r"^>\s*\Z", "idle")
    user.prompts_in_vain("Try this")
    user.kills()


def question(user: User) -> None:
    user.start()
    user.prompts("ASK me something")
    user.sees("Like the sea", "waiting")
    user.presses("\r", "working")
    user.sees_reply_end()
    user.quits()


def interrupt_and_resume(user: User) -> None:
    user.start()
    user.prompts("MAKE a file")
    user.sees_permission_dialog()
    user.declines()
    user.prompts("Explain it instead")
    user.sees_reply_begin()
    user.interrupts()
    user.prompts("Once more,\non two lines")
    user.sees_reply_begin()
    user.kills()
    user.start("--continue")
    user.prompts("And afterwards")
    user.sees_reply_end()
    user.quits()


# Each name starts with the agent's.
SESSIONS = {
    **dict.fromkeys(INTERFACES, approved_turn_and_error),
    **dict.fromkeys(real_agents.MOST_USED, approved_turn),
    "aider": reply_with_a_command,
    "claude-question": question,
    "claude-interrupt-resume": interrupt_and_resume,
    "opencode-interrupt-resume": interrupt_and_resume,
}


def record(name: str, home: Path) -> RecordingTerminal:
    agent, folder = name.partition("-")[0], home / "demo"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    service = model_service.serve()
    service.pause_seconds = 0.2
    env = {"HOME": str(home)} | real_agents.point_at_mock(agent, home, service.url, folder)
    if agent not in real_agents.MOST_USED:
        env["COLORTERM"] = "truecolor"  # As in Moorage. Copilot CLI then draws another input box.
    if agent == "gemini":
        _enable_notifications(home / ".gemini/settings.json")
    with RecordingTerminal(SIZE, folder, env) as terminal:
        SESSIONS[name](User(agent, terminal, service))
    service.shutdown()
    return terminal


def _enable_notifications(path: Path) -> None:
    """So that the replay checks that Gemini's own notifications cause no second notice."""
    settings = json.loads(path.read_text())
    settings["general"]["enableNotifications"] = True
    path.write_text(json.dumps(settings))
