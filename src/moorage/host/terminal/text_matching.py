"""Matching a user's regex against a screen, and against output that has already left it."""

import re

import regex

from moorage.protocol.errors import MoorageError

MATCH_SECONDS = 2.0
MAX_PATTERN_CHARS = 2000
MAX_MATCH_CHARS = 10_000
MAX_UNSEARCHED_BYTES = 16 << 20
MAX_LINE_BYTES = 16 << 10

_INVISIBLE = re.compile(rb"\x1b(?:\[[0-9;:]*m|[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?|\[[0-9;:?]*\Z)")
# Any other sequence may move the cursor, so the text on its two sides is not one line.
_BREAK = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])?|\r\n?")


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise MoorageError("limit", f"a regex may have {MAX_PATTERN_CHARS} characters at most")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise MoorageError("invalid", f"bad regex {pattern[:80]!r}: {error}") from None


def first_match(pattern: regex.Pattern[str], shown: str, printed: bytes) -> str | None:
    """Search the screen's text, and then the raw output. It blocks, so run it on a worker."""
    try:
        found = pattern.search(shown, timeout=MATCH_SECONDS, concurrent=True)
        if found is None and printed:
            plain = _BREAK.sub(b"\n", _INVISIBLE.sub(b"", printed)).decode(errors="replace")
            found = pattern.search(plain, timeout=MATCH_SECONDS, concurrent=True)
    except TimeoutError:
        raise MoorageError("limit", "the regex takes too long; simplify it") from None
    return None if found is None else found[0][:MAX_MATCH_CHARS]


class UnsearchedOutput:
    """Output that has not been searched yet."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def add(self, data: bytes) -> None:
        self._bytes += data
        del self._bytes[:-MAX_UNSEARCHED_BYTES]

    def take(self) -> bytes:
        """The unfinished last line is given again next time, with its rest."""
        taken = bytes(self._bytes)
        del self._bytes[: max(taken.rfind(b"\n") + 1, len(taken) - MAX_LINE_BYTES)]
        return taken
