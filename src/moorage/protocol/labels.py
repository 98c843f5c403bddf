"""What a terminal is called where people read it. The app's `terminalLabel` follows the same
rules, and the two share test vectors.
"""

import re

from moorage.protocol.records import Halves, Terminal, join

MAX_LABEL_CHARS = 60

_SHELL = re.compile(r"-?(a|ba|da|z|k|c|tc|fi|xon|elvi|pw)?sh|nu")
# Titles such as `user@machine: ~/folder`, which most prompts set.
_PROMPT_TITLE = re.compile(r"[\w.-]+@[\w.-]+:")
_SPINNER = re.compile(r"^[\u2800-\u28ff\u2700-\u27bf\u25a0-\u25ff·*]+\s+")


def without_spinner(title: str) -> str:
    return _SPINNER.sub("", title).strip()


def terminal_label(terminal: Terminal) -> str:
    """Its name, else its agent's task, topic or name, its title, what it runs, or its folder."""
    if terminal.name:
        return terminal.name
    task = _shorten(terminal.intent) if terminal.intent else terminal.topic
    if terminal.agent:
        return task or terminal.agent.name
    if not terminal.running and terminal.last_agent_command:
        return task or _base_name(terminal.last_agent_command[0])
    title = "" if _PROMPT_TITLE.match(terminal.title) else without_spinner(terminal.title)
    if title and not _SHELL.fullmatch(title):
        return title
    return _program(terminal) or _base_name(terminal.cwd or "shell")


def label_of_halves(halves: Halves) -> str:
    """The label for a server's own messages. The joined terminal is neither kept nor served."""
    return terminal_label(join(halves.authored, halves.observed))


def _program(terminal: Terminal) -> str:
    """What runs, where a shell stands for its script. Empty for a shell at its prompt."""
    front = terminal.foreground
    argv = front.argv if front and front.argv else terminal.argv
    name = front.name if front else _base_name(argv[0] if argv else "sh")
    if not _SHELL.fullmatch(name):
        return name
    if not terminal.argv and (front is None or front.pid == terminal.pid):
        return ""
    script = next((word for word in argv[1:] if not word.startswith("-")), "")
    return _shorten(script if " " in script else _base_name(script))


def _shorten(text: str) -> str:
    label = " ".join(text.split())
    return label if len(label) <= MAX_LABEL_CHARS else f"{label[: MAX_LABEL_CHARS - 1]}…"


def _base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or path
