"""A coding agent in miniature, on the standard library alone.

    fake-agent [--session-id ID | --resume ID] [--model M] [--settings JSON]
               [--signals status|title|screen] [--paste-window SECONDS] [--helper]
               [--hides-work] [--loads-late drop|keep] [PROMPT]

While the file `~/.fake-agent/slow` exists, it is as slow to start as real agents are: it waits for
the file to go, claims to be idle, and drops the keys that come before it has drawn its box.
With `--loads-late` it hides its box for a second at the first input, and drops or keeps that.

A prompt is steps, parted by `;` or a new line. Any other text is answered with `You said: TEXT`.

    write PATH TEXT   write a file             run COMMAND   run it with sh, and wait
    ask QUESTION      a menu: 1. Yes, 2. No    query TEXT    a question that takes typed text
    work SECONDS      repaint for that long    hold          work until `.` is typed, or Esc
    pause SECONDS     report done, then go on  fail TEXT     report an error
    stall TEXT        show an error, and report nothing more
    menu              after the turn, show a menu that it does not report
    pick A|B|C        an arrow-key menu        repeat TEXT   ask twice, with no work in between
    job               leave a child running    bell          ring
    clear             start a new conversation exit CODE     end at once
    say TEXT          reply with just that     report N      a reply of N lines, which it hides
    tokens IN OUT     use that many tokens     record JSON   add any record to its conversation

In a question, `\\n` starts a new row. With `--hides-work` it never reports that it is working.

It keeps `launches.jsonl`, `running/PID.json` and `sessions/ID.jsonl` in `~/.fake-agent`. Its
conversation for the `neutral` reader is `conversations/ID.jsonl`. A turn uses no tokens unasked.
"""

import argparse
import base64
import itertools
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
import tty
import uuid
from pathlib import Path

STORE = Path.home() / ".fake-agent"
KEY = re.compile(rb"\x1b\[200~.*?\x1b\[201~|\x1b\][^\x1b]*\x1b\\|\x1b\[[0-?]*[@-~]|.", re.DOTALL)
TITLES = {"working": "* fake", "blocked": "! fake"}
KINDS = {"ask": "permission", "repeat": "permission", "query": "question", "pick": "question"}


class Interrupted(Exception):
    pass


def show(text):
    sys.stdout.write(text.replace("\n", "\r\n"))
    sys.stdout.flush()


def append(path, **entry):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(entry) + "\n")


class Agent:
    def __init__(self, options):
        self.options = options
        self.unread = b""
        self.session = ""
        self.children = []
        self.ending = ("done", "")
        self.menu_follows = self.replied = False

    def begin(self, session):
        self.session = session
        (STORE / "running").mkdir(parents=True, exist_ok=True)
        (STORE / "running" / f"{os.getpid()}.json").write_text(json.dumps({"session": session}))
        hooks = json.loads(self.options.settings).get("hooks", {}).get("SessionStart", [])
        for hook in (hook for group in hooks for hook in group["hooks"]):
            event = json.dumps({"session_id": session}).encode()
            subprocess.run(hook["command"], shell=True, input=event, check=False)

    def log(self, **entry):
        append(STORE / "sessions" / f"{self.session}.jsonl", **entry)

    def record(self, **fields):
        append(STORE / "conversations" / f"{self.session}.jsonl", **{"at": time.time()} | fields)

    def say(self, text, shown=None):
        self.record(kind="reply", text=text)
        self.replied = True
        show(f"{text if shown is None else shown}\n")

    def used_tool(self, name, subject, output):
        self.record(kind="tool", tool=name, text=subject, input=subject, output=output)
        self.replied = False

    def report(self, state, text="", kind=""):
        if state == "working" and self.options.hides_work:
            return
        if self.options.signals == "status":
            fields = {"state": state, "app": "fake-agent", "kind": kind}
            fields["msg"] = base64.b64encode(text.encode()).decode()
            show(f"\x1b]7501;{':'.join(f'{k}={v}' for k, v in fields.items() if v)}\x1b\\")
        elif self.options.signals == "title":
            show(f"\x1b]0;{TITLES.get(state, '- fake')}\a")

    def key(self, timeout=None):
        """The next key or whole paste; None after `timeout`."""
        while not self.unread or (b"\x1b[200~" in self.unread and b"\x1b[201~" not in self.unread):
            if not select.select([0], [], [], timeout)[0]:
                return None
            if not (data := os.read(0, 1 << 16)):
                sys.exit(1)
            self.unread += data
        key = KEY.match(self.unread)[0]
        self.unread = self.unread[len(key) :]
        return key

    def line(self):
        typed, pasted_at = b"", float("-inf")
        while True:
            key = self.key()
            if key == b"\r" and time.monotonic() - pasted_at >= self.options.paste_window:
                if typed:
                    show("\n")
                    return typed.decode()
                continue
            if key.startswith(b"\x1b[200~"):
                key, pasted_at = key[6:-6], time.monotonic()
            elif key in (b"\x03", b"\x04"):
                sys.exit(0)
            elif key.startswith(b"\x1b"):
                continue
            typed += key.replace(b"\r", b"\n")
            os.write(1, key.replace(b"\r", b" ")[:60])

    def choose(self, heading, footer):
        show(f"{heading}\n❯ 1. Yes\n  2. No\n{footer}")
        while (key := self.key()) not in (b"1", b"2", b"\r", b"y", b"n", b"\x1b"):
            self.log(stray=key.decode(errors="replace"))
        show(f"\r\x1b[{len(heading.splitlines()) + 2}A\x1b[J")
        if key == b"\x1b":
            raise Interrupted
        return "No" if key in (b"2", b"n") else "Yes"

    def pick(self, labels):
        at = 0
        show("─" * 20 + "\nPick one:\n")
        while True:
            show("".join(f"{'❯' if n == at else ' '} {label}\n" for n, label in enumerate(labels)))
            key = self.key()
            show(f"\x1b[{len(labels)}A\x1b[J")
            if key == b"\r":
                show("\x1b[2A\x1b[J")
                return labels[at]
            at = (at + {b"\x1b[A": -1, b"\x1b[B": 1}.get(key, 0)) % len(labels)

    def question(self, verb, text):
        text = text.replace("\\n", "\n")
        self.report("blocked", "" if verb == "pick" else text, KINDS[verb])
        if verb == "repeat":
            self.log(answer=self.choose(text, "enter to select"))
        if verb == "query":
            show(f"{text}\nYour answer: ")
            return self.line()
        return (
            self.pick(text.split("|")) if verb == "pick" else self.choose(text, "enter to select")
        )

    def work(self, seconds):
        deadline = time.monotonic() + seconds
        for frame in itertools.cycle("|/-\\"):
            show(f"\r{frame} Working (esc to interrupt)")
            key = self.key(max(0, min(0.1, deadline - time.monotonic())))
            if key in (b".", b"\x1b") or time.monotonic() >= deadline:
                show("\r\x1b[K")
                if key == b"\x1b":
                    raise Interrupted
                return

    def step(self, verb, rest):
        match verb:
            case "write":
                path, _, text = rest.partition(" ")
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_text(text + "\n")
                show(f"Wrote {path}\n")
                self.used_tool("write", path, f"Wrote {path}")
            case "run":
                status = subprocess.run(rest, shell=True, check=False).returncode
                self.used_tool("run", rest, f"Exit status {status}")
            case "say":
                self.say(rest.replace("\\n", "\n"))
            case "report":
                lines = (f"Finding {n} of {rest}." for n in range(1, int(rest) + 1))
                self.say("\n".join(lines), shown="Reported")
            case "tokens":
                used = dict(zip(("input", "output"), map(int, rest.split()), strict=True))
                self.record(kind="usage", tokens=used, model="fake-model")
            case "record":
                self.record(**json.loads(rest))
            case "ask" | "query" | "pick" | "repeat":
                answer = self.question(verb, rest)
                self.log(answer=answer)
                self.report("working")
                show(f"Answered: {answer}\n")
            case "work" | "hold":
                self.work(float(rest or "inf"))
            case "pause":
                self.report("done")
                time.sleep(float(rest))
                self.report("working")
            case "fail" | "stall":
                show(f"Error: {rest}\n")
                self.record(kind="error", text=rest)
                self.ending = ("error", rest) if verb == "fail" else None
            case "menu":
                self.menu_follows = True
            case "job":
                self.children.append(subprocess.Popen(["sleep", "3600"]))
                show(f"Job {self.children[-1].pid}\n")
            case "bell":
                show("\a")
            case "clear":
                self.begin(str(uuid.uuid4()))
                self.log(cleared=True)
            case "exit":
                os._exit(int(rest or 0))
            case _:
                self.say(f"You said: {f'{verb} {rest}'.strip()[:200]}")

    def turn(self, prompt):
        self.log(prompt=prompt)
        self.record(kind="prompt", text=prompt)
        self.replied = False
        self.ending, self.menu_follows = ("done", ""), False
        self.report("working")
        try:
            for step in filter(None, map(str.strip, re.split(r"[;\n]", prompt))):
                self.step(*step.partition(" ")[::2])
        except Interrupted:
            self.ending = ("idle", "")
        if self.ending == ("done", "") and not self.replied:
            self.record(kind="reply", text="Done.")
        if self.ending:
            self.report(*self.ending)
        if self.menu_follows:
            self.log(answer=self.choose("Something new", "~ pick wisely ~"))

    def start_slowly(self):
        while (STORE / "slow").exists():
            time.sleep(0.02)
        self.report("idle")
        time.sleep(0.7)
        tty.setraw(0, tty.TCSAFLUSH)

    def load_late(self):
        show("> ")
        select.select([0], [], [])
        show("\r\x1b[KLoading")
        time.sleep(1)
        if self.options.loads_late == "drop":
            tty.setraw(0, tty.TCSAFLUSH)
        show("\r\x1b[K")

    def run(self):
        options = self.options
        append(STORE / "launches.jsonl", argv=sys.argv[1:], cwd=str(Path.cwd()), pid=os.getpid())
        if options.resume and not (STORE / "sessions" / f"{options.resume}.jsonl").exists():
            sys.exit(f"No conversation {options.resume}")
        self.begin(options.resume or options.session_id or str(uuid.uuid4()))
        if options.helper:
            self.children.append(subprocess.Popen(["sleep", "3600"]))
        tty.setraw(0, tty.TCSANOW)
        if (STORE / "slow").exists():
            self.start_slowly()
        show(f"\x1b[?2004h{'Resumed' if options.resume else 'Conversation'} {self.session}\n")
        if options.prompt:
            self.turn(options.prompt)
        else:
            self.report("idle")
        if options.loads_late:
            self.load_late()
        while True:
            show("> ")
            if (prompt := self.line()) == "/exit":
                return
            self.turn(prompt)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("prompt", nargs="?")
    for option in ("--session-id", "--resume", "--model", "--loads-late"):
        parser.add_argument(option)
    parser.add_argument("--settings", default="{}")
    parser.add_argument("--signals", default="status")
    parser.add_argument("--paste-window", type=float, default=0)
    parser.add_argument("--helper", action="store_true")
    parser.add_argument("--hides-work", action="store_true")
    agent = Agent(parser.parse_args())
    signal.signal(signal.SIGHUP, lambda *_: os._exit(1))
    modes = tty.tcgetattr(0)
    try:
        agent.run()
    finally:
        agent.report("clear")
        show("\x1b[?2004l")
        tty.tcsetattr(0, tty.TCSANOW, modes)


if __name__ == "__main__":
    main()
