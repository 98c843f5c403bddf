"""Matches a profile's regexes under a time limit, so that a slow one cannot block the host."""

import functools

import regex

MATCH_SECONDS = 0.05


@functools.lru_cache(maxsize=512)
def _compiled(pattern: str) -> regex.Pattern[str] | None:
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except regex.error:
        return None


def last_match(pattern: str, text: str) -> regex.Match[str] | None:
    """The last match in `text`. A pattern that is empty, invalid or too slow has none."""
    compiled = _compiled(pattern) if pattern else None
    if compiled is None:
        return None
    last = None
    try:
        for match in compiled.finditer(text, timeout=MATCH_SECONDS):
            last = match
    except TimeoutError:
        return None
    return last
