"""Types into an agent on the user's behalf: checking text, pasting it, and pressing keys."""

import asyncio
import re

from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError

MAX_PROMPT_BYTES = 512 << 10
# The pause after a paste. Agents take an Enter that comes sooner for part of the paste.
PASTE_SECONDS = 0.3
ECHO_CHARS = 12

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def check_text(text: str) -> None:
    if not text.strip():
        raise MoorageError("invalid", "the text is empty")
    if len(text.encode(errors="replace")) > MAX_PROMPT_BYTES:
        raise MoorageError("limit", f"the text is over {MAX_PROMPT_BYTES:,} bytes; name a file")
    if control := _CONTROLS.search(text):
        raise MoorageError(
            "invalid", f"the text holds the control character {control[0]!a}; `send` takes those"
        )


def echo_of(text: str) -> str:
    """The part of `text` to look for on the screen, as proof that the agent has received it."""
    return text.strip().splitlines()[0][:ECHO_CHARS].rstrip()


async def paste(terminal: Terminal, text: str) -> None:
    data = text.strip("\r\n").encode(errors="replace")
    pasted = await terminal.read_screen(lambda screen: screen.encode_paste(data))
    if b"\r" in pasted and not pasted.startswith(b"\x1b[200~"):
        raise MoorageError("invalid", "this agent takes no pastes, so the text must be one line")
    terminal.write(pasted)
    await asyncio.sleep(PASTE_SECONDS)


async def press(terminal: Terminal, key: str) -> None:
    try:
        terminal.write(await terminal.read_screen(lambda screen: screen.encode_key(key)))
    except ValueError as error:
        raise MoorageError("invalid", f"in the agent's profile, {error}") from None
