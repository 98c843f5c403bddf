"""What a remote host is sent, and the limits on what the hub accepts from it. Pure."""

from typing import Any

import msgspec
from msgspec.structs import replace

from moorage.protocol.calls import Call
from moorage.protocol.hosts import HostedTerminal, HostUpdate
from moorage.protocol.records import MAX_HOSTED, Observed
from moorage.protocol.remote import HostSettings
from moorage.protocol.settings import all_sections
from moorage.protocol.terminals import UpdateTerminal

MAX_RECORD_BYTES = 32 << 10
MAX_FACT_BYTES = 16 << 10
MAX_ID_CHARS = 64
MAX_WARNINGS = 50
MAX_WARNING_CHARS = 1000
# Limits for one machine as a whole: its open calls, and the bytes in them or waiting unread.
MAX_OPEN_CALLS = 2000
MAX_HELD_BYTES = 64 << 20
_MAX_CALL_BYTES = 4 << 20


def settings_for(host: HostSettings, settings: dict[str, Any]) -> dict[str, Any]:
    """The sections that a remote host may see, with the shell that is set for that host."""
    allowed = {name for name, section in all_sections().items() if section.sent_to_remote_hosts}
    sent = {name: values for name, values in settings.items() if name in allowed}
    return sent | {"terminal": settings["terminal"] | {"shell": host.shell}}


def bounded(update: HostUpdate) -> HostUpdate:
    """Cut an update down to the limits. An update from a well-behaved host is unchanged."""
    valid = (each for each in update.terminals if len(each.observed.id) <= MAX_ID_CHARS)
    warnings = update.warnings and tuple(w[:MAX_WARNING_CHARS] for w in update.warnings)
    return HostUpdate(
        epoch=update.epoch[:MAX_ID_CHARS],
        home=update.home and update.home[:MAX_WARNING_CHARS],
        terminals=[_bounded_terminal(each) for each in valid][:MAX_HOSTED],
        removed=update.removed[:MAX_HOSTED],
        facts=[fact for fact in update.facts if size_of(fact) <= MAX_FACT_BYTES],
        warnings=warnings and warnings[:MAX_WARNINGS],
    )


def max_call_bytes(call: Call[Any]) -> int:
    """The size limit of a call. It is lower for `UpdateTerminal`, whose fields the hub stores."""
    return MAX_RECORD_BYTES if isinstance(call, UpdateTerminal) else _MAX_CALL_BYTES


def size_of(value: object) -> int:
    return len(msgspec.json.encode(value))


def _bounded_terminal(hosted: HostedTerminal) -> HostedTerminal:
    observed = hosted.observed
    if size_of(observed) <= MAX_RECORD_BYTES:
        return hosted
    minimal = Observed(
        id=observed.id, running=observed.running, pid=observed.pid, size=observed.size
    )
    return replace(hosted, observed=minimal)
