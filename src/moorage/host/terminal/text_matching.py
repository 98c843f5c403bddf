"""Matching a user's regex against a screen, and against output that has already left it."""

import re
from collections.abc import Sequence
from functools import cache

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

# The text that matched, why the wait must end without it, or None to wait on.
Outcome = str | Exception | None


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise MoorageError("limit", f"a regex may have {MAX_PATTERN_CHARS} characters at most")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise MoorageError("invalid", f"bad regex {pattern[:80]!r}: {error}") from None


def first_matches(
    asked: Sequence[tuple[regex.Pattern[str], int]], shown: str, printed: bytes
) -> list[Outcome]:
    """Search the screen's text for each pattern, and then the raw output from the given offset.

    It blocks, so run it on a worker.
    """

    @cache
    def plain(start: int) -> str:
        return _BREAK.sub(b"\n", _INVISIBLE.sub(b"", printed[start:])).decode(errors="replace")

    @cache
    def first_match(pattern: regex.Pattern[str], start: int) -> Outcome:
        try:
            found = pattern.search(shown, timeout=MATCH_SECONDS, concurrent=True)
            if found is None and start < len(printed):
                found = pattern.search(plain(start), timeout=MATCH_SECONDS, concurrent=True)
        except TimeoutError:
            return MoorageError("limit", "the regex takes too long; simplify it")
        return None if found is None else found[0][:MAX_MATCH_CHARS]

    return [first_match(pattern, start) for pattern, start in asked]


class UnsearchedOutput:
    """Output that has not been searched yet."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self.end = 0  # How many bytes have ever been added.

    def add(self, data: bytes) -> None:
        self._bytes += data
        self.end += len(data)
        del self._bytes[:-MAX_UNSEARCHED_BYTES]

    def take(self, keep_from: int | None) -> tuple[int, bytes]:
        """The place at which the bytes start, and the bytes.

        The unfinished last line is given again next time, and so is all from `keep_from` on.
        """
        taken, start = bytes(self._bytes), self.end - len(self._bytes)
        done = max(taken.rfind(b"\n") + 1, len(taken) - MAX_LINE_BYTES)
        del self._bytes[: done if keep_from is None else max(0, min(done, keep_from - start))]
        return start, taken
