"""Asking the user's `gh` for a branch's pull request, and deciding when to ask again."""

from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from moorage.host.repos.process import Output, run_program
from moorage.host.repos.running import read_git
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensed import PullRequest

MISSING = "Install gh to see pull requests here."
SIGNED_OUT = "Run `gh auth login` to see pull requests here."

MAX_TITLE_CHARS = 300
# The most that the pause grows to, as a multiple of the first.
SLOWEST_PENDING, SLOWEST_OPEN, SLOWEST_OTHER = 2, 10, 60

_FIELDS = "number,url,title,state,isDraft,statusCheckRollup"
_NEEDS_SIGN_IN = 4
_FINE = frozenset({"SUCCESS", "NEUTRAL", "SKIPPED"})
_UNDECIDED = frozenset({"", "PENDING", "EXPECTED", "STALE"})


class Answer(NamedTuple):
    pr: PullRequest | None = None
    hint: str | None = None
    failed: bool = False  # Nothing was learned, so what was known before still stands.


class _Check(Struct, rename="camel"):
    """A check run has a name and a conclusion; a commit status has a context and a state."""

    name: str = ""
    context: str = ""
    workflow_name: str | None = None
    started_at: str | None = None
    conclusion: str | None = None
    state: str | None = None


class _Pull(Struct, rename="camel"):
    number: int
    url: str
    state: Literal["OPEN", "CLOSED", "MERGED"]
    title: str = ""
    is_draft: bool = False
    status_check_rollup: list[_Check] | None = None


async def ask(root: str) -> Answer:
    try:
        remotes = (await read_git(root, "config", "--get-regexp", r"^remote\.", ok=(0, 1))).text
    except MoorageError:
        return Answer(failed=True)
    if not remotes:
        return Answer()
    try:
        answer = read_answer(await run_program(["gh", "pr", "view", "--json", _FIELDS], root))
    except MoorageError as error:
        answer = Answer(hint=MISSING) if error.code == "not_found" else Answer(failed=True)
    # Someone whose code is elsewhere has no use for either hint.
    return answer if "github" in remotes.lower() else answer._replace(hint=None)


def read_answer(output: Output) -> Answer:
    if output.code != 0:
        said = output.stderr.lower()
        if b"no pull requests found" in said or b"known github host" in said:
            return Answer()
        if output.code == _NEEDS_SIGN_IN or b"gh auth login" in said or b"http 401" in said:
            return Answer(hint=SIGNED_OUT)
        return Answer(failed=True)
    try:
        pull = msgspec.json.decode(output.stdout, type=_Pull)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Answer(failed=True)
    if not pull.url.startswith(("https://", "http://")):
        return Answer(failed=True)
    return Answer(
        PullRequest(
            number=pull.number,
            url=pull.url,
            title=pull.title[:MAX_TITLE_CHARS],
            state=_state(pull),
            checks=_checks(pull.status_check_rollup or []),
        )
    )


def pause(first: float, unchanged: int, answer: Answer) -> float:
    """`unchanged` counts the answers in a row that brought nothing new."""
    slowest = SLOWEST_OTHER
    if answer.pr and answer.pr.state in ("open", "draft") and not answer.failed:
        slowest = SLOWEST_PENDING if answer.pr.checks == "pending" else SLOWEST_OPEN
    return first * min(1 << min(unchanged, 16), slowest)


def _state(pull: _Pull) -> Literal["open", "draft", "merged", "closed"]:
    if pull.state == "OPEN":
        return "draft" if pull.is_draft else "open"
    return "merged" if pull.state == "MERGED" else "closed"


def _checks(checks: list[_Check]) -> Literal["passing", "failing", "pending"] | None:
    # A check that ran again is listed twice, and the later run counts.
    latest = {
        (check.workflow_name, check.name, check.context): check.conclusion or check.state or ""
        for check in sorted(checks, key=_started)
    }
    results = set(latest.values())
    if results - _FINE - _UNDECIDED:
        return "failing"
    if results & _UNDECIDED:
        return "pending"
    return "passing" if results else None


def _started(check: _Check) -> tuple[bool, str]:
    """One that is still queued started in the year 1."""
    at = check.started_at or ""
    return at.startswith("0001"), at
