"""The process that searches conversations, so that no regex or long file slows the host.

It reads a `SearchJob` from its standard input, and prints a list of `ConversationHits`.
"""

import contextlib
import os
import resource
import sys

import msgspec
import regex
from msgspec import Struct

from moorage.agents.conversations.conversation import Address, Conversation, explain
from moorage.agents.conversations.matching import MessageMatcher, RegexTooSlow
from moorage.agents.conversations.source import SourceError
from moorage.protocol.conversations import ConversationHits, FoundMessage
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import Query

NICENESS = 10
MAX_MEMORY_BYTES = 2 << 30


class SearchJob(Struct, frozen=True, kw_only=True):
    query: Query
    regex_seconds: float
    limit: int
    limit_each: int
    addresses: dict[str, list[Address]]  # By terminal id, in the order in which to search.


def search(job: SearchJob) -> list[ConversationHits]:
    matcher, left, results = MessageMatcher(job.query, job.regex_seconds), job.limit, []
    for terminal, addresses in job.addresses.items():
        hits = _search_terminal(terminal, addresses, matcher, min(left, job.limit_each))
        left -= len(hits.messages)
        if hits.messages or hits.more or hits.error:
            results.append(hits)
    return results


def _search_terminal(
    terminal: str, addresses: list[Address], matcher: MessageMatcher, limit: int
) -> ConversationHits:
    found: list[FoundMessage] = []
    error = None
    for address in reversed(addresses):
        try:
            for hit in matcher.newest_first(Conversation.at(address), address.session):
                if len(found) == limit:
                    return ConversationHits(terminal=terminal, messages=found[::-1], more=True)
                found.append(hit)
        except FileNotFoundError:
            pass  # It never began, or the agent has deleted it. There is nothing to find.
        except (OSError, SourceError) as cause:
            error = explain(cause)
    return ConversationHits(terminal=terminal, messages=found[::-1], error=error)


def main() -> None:
    os.nice(NICENESS)
    with contextlib.suppress(ValueError, OSError):  # The limit is lower, or this is macOS.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=SearchJob)
    try:
        answer: object = search(job)
    except (regex.error, RecursionError, OverflowError) as error:
        answer = MoorageError("invalid", f"bad regex {job.query.text[:80]!r}: {error}").to_failure()
    except (RegexTooSlow, MemoryError):
        advice = "simplify it, or raise the setting search.regex_seconds"
        why = f"the regex takes too long and was stopped; {advice}"
        answer = MoorageError("limit", why).to_failure()
    sys.stdout.buffer.write(msgspec.json.encode(answer))


if __name__ == "__main__":
    main()
