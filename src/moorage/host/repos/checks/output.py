"""Turns a check's output into plain text, and bounds what waits to be sent. Pure."""

import codecs
import re

from moorage.protocol.checks import MAX_OUTPUT_CHARS, CheckPrinted

_SEQUENCE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
# The start of an escape sequence or of a CRLF, whose end may be in the next chunk.
_UNFINISHED = re.compile(r"(?:\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)|\r)\Z")
_MAX_UNFINISHED_CHARS = 2048


class PlainOutput:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text = ""
        self._skipped = 0

    def feed(self, data: bytes) -> None:
        self._text += self._decoder.decode(data)
        self._skipped += max(0, len(self._text) - MAX_OUTPUT_CHARS)
        self._text = self._text[-MAX_OUTPUT_CHARS:]

    def take(self) -> CheckPrinted | None:
        """What has been fed since the last call, or None if that is nothing."""
        text, skipped = self._text, self._skipped
        unfinished = _UNFINISHED.search(text, max(0, len(text) - _MAX_UNFINISHED_CHARS))
        cut = unfinished.start() if unfinished else len(text)
        self._text, self._skipped = text[cut:], 0
        plain = _SEQUENCE.sub("", re.sub(r"\r+\n?", "\n", text[:cut]))
        return CheckPrinted(plain, skipped) if plain or skipped else None
