"""Matching a profile's regexes. They may be the user's, and must never hold up the host."""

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
    compiled, found = _compiled(pattern) if pattern else None, None
    try:
        for found in compiled.finditer(text, timeout=MATCH_SECONDS) if compiled else ():  # noqa: B007
            pass
    except TimeoutError:
        return None
    return found
