"""Works out a prompt's text from the keys that typed it, or from a command line. Pure."""

import re
from typing import NamedTuple

from moorage.agents import arguments, keystrokes

MAX_PROMPT_CHARS = 4000

_PASTE_START = b"\x1b[200~"
# The terminal's reports of focus and of the mouse wheel leave the input box as it is.
_REPORTS = re.compile(rb"\x1b\[[IO]|\x1b\[<6[4-7];[\d;]+M")
_PARTS = re.compile(rb"(\x1b\[200~.*?(?:\x1b\[201~|\Z)|\x1b\r|[\x03\x08\x0a\x15\x7f])", re.DOTALL)
_BACKSPACE, _NEW_LINE, _CLEAR = (b"\x7f", b"\x08"), (b"\n", b"\x1b\r"), (b"\x03", b"\x15")


class Draft(NamedTuple):
    """The text in an input box. After a key such as an arrow or Tab, it is no longer `known`."""

    text: str = ""
    known: bool = True


def after_input(draft: Draft, data: bytes) -> tuple[Draft, Draft | None]:
    """The draft after these keys, and the last one that they submitted, if any."""
    text, known = draft
    submitted = None
    for part in _PARTS.split(_REPORTS.sub(b"", data)):
        if part in _BACKSPACE:
            text = text[:-1]
        elif part in _NEW_LINE:
            text += "\n"
        elif part in _CLEAR:
            text, known = "", True
        else:
            start = part[: keystrokes.MAX_BYTES] if part.startswith(_PASTE_START) else part
            for stroke in keystrokes.parse(start):
                if stroke.kind != "submit":
                    text += re.sub(r"\r\n?", "\n", stroke.text)
                    known = known and stroke.kind != "key"
                elif text.endswith("\\"):  # Enter after a backslash adds a line.
                    text = text[:-1] + "\n"
                else:
                    submitted, text, known = Draft(shortened(text.strip()), known), "", True
    return Draft(shortened(text), known), submitted


def in_arguments(command: arguments.AgentCommand) -> str | None:
    """The prompt that an agent was started with. It is among the words that a wake leaves out."""
    profile = command.profile
    others = {
        *arguments.wake_argv(command, None, afresh=True),
        *profile.resume_args,
        *profile.once_flags,
    }
    others |= {"--", *profile.session_flags, arguments.named_session(command) or ""}
    words = (re.sub(r"^--[\w-]+=", "", word) for word in command.arguments if word not in others)
    return max((word for word in words if word not in others), key=len, default=None)


def shortened(text: str) -> str:
    return text if len(text) <= MAX_PROMPT_CHARS else text[: MAX_PROMPT_CHARS - 1] + "…"
