"""Sums up a pull request's checks, as `gh` lists them in `statusCheckRollup`. Pure."""

import hashlib
from typing import Literal

from msgspec import Struct

from moorage.protocol.pull_requests import FailingCheck

MAX_FAILING = 50
MAX_NAME_CHARS = 200
MAX_URL_CHARS = 2000

_PASSED = frozenset({"SUCCESS", "NEUTRAL", "SKIPPED"})
_PENDING = frozenset({"", "PENDING", "EXPECTED", "STALE"})


class GhCheck(Struct, rename="camel"):
    """A check run has a name and a conclusion; a commit status has a context and a state."""

    name: str = ""
    context: str = ""
    workflow_name: str | None = None
    started_at: str | None = None
    conclusion: str | None = None
    state: str | None = None
    details_url: str | None = None
    target_url: str | None = None

    @property
    def result(self) -> str:
        return self.conclusion or self.state or ""


def overall_result(checks: list[GhCheck]) -> Literal["passing", "failing", "pending"] | None:
    results = {check.result for check in _latest(checks)}
    if results - _PASSED - _PENDING:
        return "failing"
    if results & _PENDING:
        return "pending"
    return "passing" if results else None


def failing_checks(checks: list[GhCheck], head: str) -> tuple[FailingCheck, ...]:
    """Cancelled ones come last, since another's failure is their usual cause."""
    failed = (check for check in _latest(checks) if check.result not in _PASSED | _PENDING)
    found = []
    for check in sorted(failed, key=lambda check: check.result == "CANCELLED")[:MAX_FAILING]:
        name = " / ".join(filter(None, (check.workflow_name, check.name, check.context)))
        url = check.details_url or check.target_url or ""
        digest = hashlib.sha256(ascii((head, name, url, check.started_at)).encode()).hexdigest()
        found.append(
            FailingCheck(id=digest[:16], name=name[:MAX_NAME_CHARS], url=url[:MAX_URL_CHARS])
        )
    return tuple(found)


def _latest(checks: list[GhCheck]) -> list[GhCheck]:
    """A check that ran again is listed twice, and the later run counts."""
    ordered = sorted(checks, key=_start_order)
    return list({(c.workflow_name, c.name, c.context): c for c in ordered}.values())


def _start_order(check: GhCheck) -> tuple[bool, str]:
    """A sort key that puts queued checks last. gh gives those a start time in the year 1."""
    at = check.started_at or ""
    return at.startswith("0001"), at
