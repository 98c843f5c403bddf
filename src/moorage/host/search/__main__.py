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

from moorage.host.search.matching import Matcher
from moorage.host.search.messages import LENGTH, SearchJob, SearchSetup, encode
from moorage.host.search.parts import search_parts

T = TypeVar("T")

NICENESS = 10
MAX_REGEX_BYTES = 1 << 30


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

    def bounded(length: int) -> contextlib.AbstractContextManager[None]:
        return _bounded(setup.seconds * max(1, length / 1e6), extra_bytes=8 * length)

    while True:
        _send(search_parts(_receive(SearchJob), matcher, bounded))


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
