"""A command as one line that a shell takes whole, and its output as plain text. Pure."""

import re
from typing import Literal

# Bounds a line that never ends. The part held back is longer than any prompt mark.
MAX_LINE_BYTES = 256 << 10
HELD_BYTES = 32 << 10
# Space, Ctrl-E, Ctrl-U: erases the line. The space keeps bash from ringing on an empty line.
CLEAR_LINE = b" \x05\x15"

_BARE = re.compile(r"[\w@+:,./-][\w@+:,./=%-]*", re.ASCII)
_WORD = r"""(?:[\w@%+=:,./~*?-]|\$\w|'[^'\\]*'|"[^"\\`({]*")++"""
# Such a line can neither be unfinished nor be changed by history expansion.
_SIMPLE_LINE = re.compile(rf"{_WORD}(?:(?: *(?:&&|\|\||[|;<]|>>?|>&) *| +){_WORD})*+")
_OPENS_A_BLOCK = re.compile(
    r"\b(?:if|for|foreach|while|until|case|select|repeat|switch|begin|function|coproc)\b"
)
_UNTYPABLE = re.compile(r"[\x00-\x1f\x7f!]")

_MARK = re.compile(rb"\x1b\][16]33;([ACD])(?:;([^\a\x1b]*))?(?:\a|\x1b\\)")
_STATUS = re.compile(rb"-?[0-9]{1,9}")
_ESCAPE = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^X][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])?"
)
# Before its hooks run, zsh prints a sign, fills a row with spaces and goes back to its start.
_ZSH_LINE_END = re.compile(rb"(?:(?:\x1b\[[0-9]*m)+[^\x1b]{1,4}(?:\x1b\[[0-9]*m)+)? *\r \r")


def command_line(command: tuple[str, ...], *, fish: bool) -> str:
    """A line that might be incomplete goes through `eval`, so it fails instead of hanging."""
    if len(command) > 1:
        line = " ".join(quote(word, fish=fish) for word in command)
    else:
        line = command[0].strip()
    simple = _SIMPLE_LINE.fullmatch(line) and not _OPENS_A_BLOCK.search(line)
    return line if simple and not _UNTYPABLE.search(line) else f"eval {quote(line, fish=fish)}"


def quote(word: str, *, fish: bool) -> str:
    if _BARE.fullmatch(word):
        return word
    escaped = word.replace("\\", "\\\\").replace("'", "\\'")
    if fish:
        return "'" + _UNTYPABLE.sub(lambda found: f"'{_hex(found)}'", escaped) + "'"
    if _UNTYPABLE.search(word):
        return "$'" + _UNTYPABLE.sub(_hex, escaped) + "'"
    return "'" + word.replace("'", "'\\''") + "'"


def _hex(found: re.Match[str]) -> str:
    return "\\n" if found[0] == "\n" else f"\\x{ord(found[0]):02x}"


class CommandOutput:
    """Extracts one command's text from a terminal's output, which may come in any pieces."""

    def __init__(self) -> None:
        # `refused`: the shell came back to its prompt without running anything.
        self.state: Literal["typed", "running", "done", "refused"] = "typed"
        self.exit_code: int | None = None
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        """The whole lines that the command has printed since, and at its end the rest."""
        held, self._held = self._held + data, b""
        start = 0
        for mark in _MARK.finditer(held):
            if self.state == "typed" and mark[1] == b"C":
                self.state, start = "running", mark.end()
            elif self.state == "typed" and mark[1] == b"D":
                self.state = "refused"
            elif self.state == "running" and mark[1] != b"C":
                status = _STATUS.match(mark[2] or b"") if mark[1] == b"D" else None
                self.state, self.exit_code = "done", int(status[0]) if status else None
                return _plain(_without_zsh_line_end(held[start : mark.start()]))
        cut = max(start, held.rfind(b"\n") + 1)
        if len(held) - cut > MAX_LINE_BYTES:
            cut = len(held) - HELD_BYTES
            cut = max(held.rfind(b"\x1b", cut - HELD_BYTES, cut), 0) or cut
        self._held = held[cut:]
        return _plain(held[start:cut]) if self.state == "running" else b""

    def rest(self) -> bytes:
        """The unfinished last line, for when the shell ends before the command does."""
        return _plain(self._held) if self.state == "running" else b""


def _without_zsh_line_end(output: bytes) -> bytes:
    end = output.rfind(b"\r \r")
    if end < 0 or b"\n" in output[end:]:
        return output
    sign_end = len(output[:end].rstrip(b" "))
    found = _ZSH_LINE_END.search(output, max(0, sign_end - 64), end + 3)
    return output[: found.start()] if found else output


def _plain(output: bytes) -> bytes:
    text = _ESCAPE.sub(b"", output).replace(b"\r\n", b"\n")
    if b"\r" not in text:
        return text
    # A progress bar draws its line again and again, and the last drawing counts.
    return b"\n".join(line.rstrip(b"\r").rpartition(b"\r")[2] for line in text.split(b"\n"))
