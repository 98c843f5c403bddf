"""Looks up a branch's pull request with the user's `gh`, and parses the result."""

from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from moorage.host.programs import ProgramOutput, run_program
from moorage.host.repos.git.running import read_git
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensed import PullRequest

MISSING = "Install gh to see pull requests here."
SIGNED_OUT = "Run `gh auth login` to see pull requests here."

MAX_TITLE_CHARS = 300

_FIELDS = "number,url,title,state,isDraft,statusCheckRollup"
_SIGNED_OUT_EXIT_CODE = 4
_PASSED = frozenset({"SUCCESS", "NEUTRAL", "SKIPPED"})
_PENDING = frozenset({"", "PENDING", "EXPECTED", "STALE"})


class PullRequestLookup(NamedTuple):
    pr: PullRequest | None = None
    hint: str | None = None  # What the user must do before gh can work.
    failed: bool = False  # The lookup failed, so the caller keeps its previous result.


class _GhCheck(Struct, rename="camel"):
    """A check run has a name and a conclusion; a commit status has a context and a state."""

    name: str = ""
    context: str = ""
    workflow_name: str | None = None
    started_at: str | None = None
    conclusion: str | None = None
    state: str | None = None


class _GhPullRequest(Struct, rename="camel"):
    number: int
    url: str
    state: Literal["OPEN", "CLOSED", "MERGED"]
    title: str = ""
    is_draft: bool = False
    status_check_rollup: list[_GhCheck] | None = None


async def look_up(root: str) -> PullRequestLookup:
    try:
        remotes = (await read_git(root, "config", "--get-regexp", r"^remote\.", ok=(0, 1))).text
    except MoorageError:
        return PullRequestLookup(failed=True)
    if not remotes:
        return PullRequestLookup()
    try:
        lookup = parse_lookup(await run_program(["gh", "pr", "view", "--json", _FIELDS], root))
    except MoorageError as error:
        lookup = (
            PullRequestLookup(hint=MISSING)
            if error.code == "not_found"
            else PullRequestLookup(failed=True)
        )
    # The hints about gh are of no use in a repository that has no GitHub remote.
    return lookup if "github" in remotes.lower() else lookup._replace(hint=None)


def parse_lookup(output: ProgramOutput) -> PullRequestLookup:
    if output.code != 0:
        stderr = output.stderr.lower()
        if b"no pull requests found" in stderr or b"known github host" in stderr:
            return PullRequestLookup()
        if (
            output.code == _SIGNED_OUT_EXIT_CODE
            or b"gh auth login" in stderr
            or b"http 401" in stderr
        ):
            return PullRequestLookup(hint=SIGNED_OUT)
        return PullRequestLookup(failed=True)
    try:
        parsed = msgspec.json.decode(output.stdout, type=_GhPullRequest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return PullRequestLookup(failed=True)
    if not parsed.url.startswith(("https://", "http://")):
        return PullRequestLookup(failed=True)
    return PullRequestLookup(
        PullRequest(
            number=parsed.number,
            url=parsed.url,
            title=parsed.title[:MAX_TITLE_CHARS],
            state=_state(parsed),
            checks=_overall_check_result(parsed.status_check_rollup or []),
        )
    )


def _state(parsed: _GhPullRequest) -> Literal["open", "draft", "merged", "closed"]:
    if parsed.state == "OPEN":
        return "draft" if parsed.is_draft else "open"
    return "merged" if parsed.state == "MERGED" else "closed"


def _overall_check_result(
    checks: list[_GhCheck],
) -> Literal["passing", "failing", "pending"] | None:
    # A check that ran again is listed twice, and the later run counts.
    latest = {
        (check.workflow_name, check.name, check.context): check.conclusion or check.state or ""
        for check in sorted(checks, key=_start_order)
    }
    results = set(latest.values())
    if results - _PASSED - _PENDING:
        return "failing"
    if results & _PENDING:
        return "pending"
    return "passing" if results else None


def _start_order(check: _GhCheck) -> tuple[bool, str]:
    """A sort key that puts queued checks last. gh gives those a start time in the year 1."""
    at = check.started_at or ""
    return at.startswith("0001"), at
