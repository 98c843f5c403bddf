"""The archive's decisions: what has expired, what has changed, and what matches. Pure."""

from collections.abc import Iterable, Iterator

import regex

from moorage.protocol.archive import (
    MAX_ARCHIVED,
    ArchivedTask,
    ArchivedWork,
    ArchiveHit,
    ArchiveItem,
    ArchiveSettings,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import Query

HIT_CHARS, LEAD_CHARS = 300, 60


def expired(entries: Iterable[ArchivedTask], limits: ArchiveSettings, now: float) -> list[str]:
    """The entries beyond a limit. The size never costs the newest one."""
    gone, size = [], 0
    for count, entry in enumerate(sorted(entries, key=lambda each: -each.archived_at)):
        size += entry.stored_bytes
        too_large = count > 0 and size > limits.megabytes * 1e6
        if too_large or count >= MAX_ARCHIVED or now - entry.archived_at > limits.days * 86_400:
            gone.append(entry.id)
    return gone


def objection(shown: ArchiveItem, now: ArchiveItem) -> str | None:
    """Why consent to `shown` does not cover the task as it is now."""
    if now.problem:
        return now.problem
    if now.working and not shown.working:
        return f"it is at work again: {now.working[0]}"
    if shown.landed and not now.landed:
        return "it has new work, which has not landed"
    return None


def find_entry(entries: Iterable[ArchivedTask], wanted: str) -> ArchivedTask:
    """Of several entries with one branch, the newest is meant."""
    newest_first = sorted(entries, key=lambda each: -each.archived_at)
    named = [each for each in newest_first if wanted in (each.id, each.terminal, each.branch)]
    matches = named[:1] or [each for each in newest_first if wanted and each.id.startswith(wanted)]
    if len(matches) > 1:
        raise MoorageError("ambiguous", f"{wanted!r} fits several entries; give more of the id")
    if not matches:
        message = f"nothing in the archive is {wanted[:80]!r}; `moorage archive ls` lists it"
        raise MoorageError("not_found", message)
    return matches[0]


def pattern_of(query: Query) -> regex.Pattern[str]:
    flags = regex.MULTILINE | (regex.IGNORECASE if query.ignore_case else 0)
    try:
        return regex.compile(query.text if query.regex else regex.escape(query.text), flags)
    except regex.error as error:
        raise MoorageError("invalid", f"that is not a regex: {error}") from None


def hits(
    entry: ArchivedTask, work: ArchivedWork, pattern: regex.Pattern[str], seconds: float
) -> Iterator[ArchiveHit]:
    """The first match in each message, and in the diff."""
    texts = [(m.kind, "\n".join(filter(None, (m.text, m.output)))) for m in work.messages]
    prompts = [] if any(work.prompt in text for _, text in texts) else [("prompt", work.prompt)]
    for kind, text in (*prompts, *texts, ("diff", work.diff)):
        if match := pattern.search(text, timeout=seconds):
            first = max(text.rfind("\n", 0, match.start()) + 1, match.start() - LEAD_CHARS)
            line = text[first : first + HIT_CHARS].partition("\n")[0]
            yield ArchiveHit(
                entry=entry.id,
                terminal=entry.terminal,
                title=entry.title,
                location=entry.location,
                kind=kind,
                text=line,
                start=match.start() - first,
                end=min(match.end() - first, len(line)),
            )
