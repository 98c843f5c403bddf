"""The search process. It answers on its standard output until its standard input ends."""

import contextlib
import os
import resource
import signal
import sys
from collections.abc import Iterator
from typing import TypeVar

import msgspec
import regex
import zstandard

from moorage.host.search.matching import Matcher
from moorage.host.search.messages import LENGTH, SearchJob, SearchSetup, TextPart, encode
from moorage.protocol.search import FoundLine, SearchResult

T = TypeVar("T")

NICENESS = 10
MAX_REGEX_BYTES = 1 << 30
_DECOMPRESSOR = zstandard.ZstdDecompressor()


def main() -> None:
    os.nice(NICENESS)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    setup = _receive(SearchSetup)
    try:
        with _bounded(setup.seconds):
            matcher = Matcher(setup.query)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        _send(f"bad regex {setup.query.text[:80]!r}: {error}")
        return
    _send(None)
    while True:
        _send(_search(_receive(SearchJob), matcher, setup.seconds))


def _search(job: SearchJob, matcher: Matcher, seconds: float) -> SearchResult:
    """It goes from the newest part to the oldest, since the limit keeps the latest matches."""
    lines: list[FoundLine] = []
    omitted, error, parts = 0, None, list(job.parts)
    while parts:
        joined = [parts.pop()]
        while parts and parts[-1].open_end:
            joined.append(parts.pop())
        try:
            data = b"".join(map(_text, reversed(joined)))
        except zstandard.ZstdError:
            error = "a part of its stored history is damaged"
            continue
        if not matcher.may_match(data):
            continue
        first, below = joined[-1].first_line, joined[0].rows_below
        text = (data.removesuffix(b"\n") if below else data).decode(errors="replace")
        with _bounded(seconds * max(1, len(text) / 1e6), extra_bytes=8 * len(text)):
            found = matcher.find(job.terminal, text, cols=job.cols, limit=job.limit - len(lines))
        omitted += found.omitted
        lines[:0] = (
            msgspec.structs.replace(
                line,
                line=line.line + first - job.oldest_line,
                number=line.line + first - 1,
                rows_below=line.rows_below + below,
            )
            for line in found.lines
        )
    return SearchResult(terminal=job.terminal, lines=lines, omitted=omitted, error=error)


def _text(part: TextPart) -> bytes:
    if not part.compressed:
        return part.data
    # Streaming, so that a damaged size field cannot ask for any amount of memory.
    inflater = _DECOMPRESSOR.decompressobj()
    text = inflater.decompress(part.data)
    if not inflater.eof:
        raise zstandard.ZstdError("it is cut short")
    return text


@contextlib.contextmanager
def _bounded(seconds: float, extra_bytes: int = 0) -> Iterator[None]:
    """End the process with SIGPROF if the block uses too much memory or CPU time."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    with contextlib.suppress(ValueError, OSError):  # The limit is lower, or this is macOS.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_REGEX_BYTES + extra_bytes, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    except MemoryError:
        signal.raise_signal(signal.SIGPROF)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)


def _receive(expected: type[T]) -> T:
    (length,) = LENGTH.unpack(_read(LENGTH.size))
    return msgspec.msgpack.decode(_read(length), type=expected)


def _read(count: int) -> bytes:
    data = sys.stdin.buffer.read(count)
    if len(data) < count:
        sys.exit(0)
    return data


def _send(message: object) -> None:
    sys.stdout.buffer.write(encode(message))
    sys.stdout.buffer.flush()


main()
