"""The demo's scripted agent: `stand-in [--session ID] [PROMPT]`.

It reports its state with OSC 7501, and keeps its conversation as neutral records.
"""

import argparse
import base64
import json
import re
import subprocess
import sys
import termios
import time
import tty
import uuid
from pathlib import Path

from moorage.demo.sample import Edit, script_for

NAME = "stand-in"
PROFILE = {
    "app": NAME,
    "prompt_args": ["--", "{prompt}"],
    "new_args": ["--session", "{session}"],
    "resume_args": ["--session", "{session}"],
    "session_flags": ["--session"],
    "session_file": "~/conversations/{session}.jsonl",
    "screen_waiting": "enter to select",
    "screen_idle": r"^>( .*)?\Z",
    "reader": "neutral",
}
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"


def show(text: str) -> None:
    print(text, end="", flush=True)


def report(state: str, question: str = "") -> None:
    asked = f":kind=permission:msg={base64.b64encode(question.encode()).decode()}"
    show(f"\x1b]7501;state={state}:app={NAME}{asked if question else ''}\x1b\\")


def read_prompt() -> str:
    """Reads up to an Enter that is not part of a paste."""
    typed = ""
    while True:
        visible = re.sub(r"\x1b(\[[0-9;]*[@-~]?)?", "", typed).replace("\r", "\n")
        show(f"\r\x1b[K> {' '.join(visible.splitlines())[-70:]}")
        key = sys.stdin.read(1)
        if key in ("", "\x04"):
            sys.exit()
        if key in "\r\n" and typed.count(_PASTE_START) == typed.count(_PASTE_END):
            if visible.strip():
                show("\r\x1b[K")
                return visible.strip()
        else:
            typed = typed[:-1] if key == "\x7f" else typed + key


def is_allowed(question: str) -> bool:
    show(f"{question}\n❯ 1. Yes\n  2. No\nenter to select")
    report("blocked", question)
    while (key := sys.stdin.read(1)) not in "12\r\n":
        pass
    show("\r\x1b[3A\x1b[J")
    report("working")
    return key != "2"


def work(seconds: float) -> None:
    for frame in range(int(seconds * 4)):
        show(f"\r{'⠋⠙⠸⠴⠦⠇'[frame % 6]} Working")
        time.sleep(0.25)
    show("\r\x1b[K")


def apply(edit: Edit) -> None:
    path = Path(edit.path)
    text = path.read_text() if path.exists() else ""
    if edit.new is None:
        path.unlink(missing_ok=True)
    else:
        path.write_text(text.replace(edit.old, edit.new, 1) if edit.old else text + edit.new)


def run_git(steps: tuple[str, ...]) -> None:
    for step in steps:
        show(f"\x1b[32m●\x1b[m git {step}\n")
        subprocess.run(["git", *step.split()], stdin=subprocess.DEVNULL, check=False)


class Conversation:
    def __init__(self, session: str) -> None:
        self._path = Path.home() / "conversations" / f"{session}.jsonl"
        self._path.parent.mkdir(exist_ok=True)
        self._path.touch()

    def _record(self, **fields: object) -> None:
        with self._path.open("a") as file:
            print(json.dumps({"at": time.time(), **fields}), file=file)

    def take_turn(self, prompt: str) -> None:
        self._record(kind="prompt", text=prompt)
        records = map(json.loads, self._path.read_text().splitlines())
        script = script_for([each["text"] for each in records if each["kind"] == "prompt"])
        show(f"\x1b[1m> {prompt}\x1b[m\n\n")
        report("working")
        # The counts are made up, so that the fleet view and the usage page have some to show.
        tokens = {"input": 700 * len(prompt), "output": 12 * len(script.reply)}
        self._record(kind="usage", id=str(uuid.uuid4()), tokens=tokens, model=NAME)
        work(script.seconds)
        allowed = not script.question or is_allowed(script.question)
        run_git(script.git_before)
        for edit in script.edits if allowed else ():
            apply(edit)
            show(f"\x1b[32m●\x1b[m Edit({edit.path})\n")
            self._record(kind="tool", tool="Edit", text=edit.path, input=edit.new, output="Done")
        run_git(script.git_after)
        reply = script.reply if allowed else "I left everything as it is."
        self._record(kind="reply", text=reply)
        show(f"\n{reply}\n\n")
        report("done")


def main() -> None:
    parser = argparse.ArgumentParser(NAME)
    parser.add_argument("--session", default=str(uuid.uuid4()))
    parser.add_argument("prompt", nargs="?")
    options = parser.parse_args()
    conversation, modes = Conversation(options.session), termios.tcgetattr(0)
    tty.setcbreak(0)
    show("\x1b[?2004h\x1b[33mA scripted stand-in for the demo. No model is called.\x1b[m\n\n")
    try:
        if options.prompt:
            conversation.take_turn(options.prompt)
        else:
            report("idle")
        while True:
            conversation.take_turn(read_prompt())
    except KeyboardInterrupt:
        pass
    finally:
        report("clear")
        show("\x1b[?2004l\n")
        termios.tcsetattr(0, termios.TCSANOW, modes)
