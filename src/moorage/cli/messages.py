"""The messages of a conversation as text for the user's terminal."""

import re
import time

from moorage.cli.printing import styled_text
from moorage.protocol.conversations import Message

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
_STYLES = {"prompt": "blue", "reply": "green", "error": "red"}


def format_message(message: Message, tools: bool) -> str:
    if message.kind == "tool":
        state = " (failed)" if message.failed else " (running)" if message.output is None else ""
        line = styled_text(without_controls(f"[{message.tool}] {message.text}{state}"), "dim")
        output = without_controls(message.output or "").rstrip("\n") if tools else ""
        return f"{line}\n" + "".join(f"    {row}\n" for row in output.splitlines())
    at = time.strftime(" %Y-%m-%d %H:%M", time.localtime(message.at)) if message.at else ""
    heading = styled_text(f"[{message.kind}{at}]", _STYLES.get(message.kind, "dim"))
    return f"{heading}\n{without_controls(message.text).rstrip()}\n"


def without_controls(text: str) -> str:
    """Without control characters, so that an agent's text cannot drive the user's terminal."""
    return _CONTROLS.sub("", text)
