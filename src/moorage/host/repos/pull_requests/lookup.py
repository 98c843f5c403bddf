"""Looks up a branch's pull request with the user's `gh`, and parses the result."""

import contextlib
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.refs import LOCAL_REFS, resolve_commit
from moorage.host.repos.git.running import read_git
from moorage.host.repos.keep.fork import record_squash
from moorage.host.repos.pull_requests import check_results, gh
from moorage.host.repos.pull_requests.comments import read_discussions
from moorage.protocol.errors import MoorageError
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.sensed import PullRequest

MAX_TITLE_CHARS = 300

_FIELDS = (
    "number,url,title,body,state,isDraft,baseRefName,headRefName,headRefOid,"
    "mergeable,reviewDecision,updatedAt,closedAt,mergeCommit"
)
_CHECKS_FIELD = "statusCheckRollup"
_REVIEWS: dict[str | None, Literal["approved", "changes_requested", "review_required"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REVIEW_REQUIRED": "review_required",
}


class GhCommit(Struct):
    oid: str


class GhPullRequest(Struct, rename="camel"):
    number: int
    url: str
    state: Literal["OPEN", "CLOSED", "MERGED"]
    title: str = ""
    body: str = ""
    is_draft: bool = False
    base_ref_name: str = ""
    head_ref_name: str = ""
    head_ref_oid: str = ""
    mergeable: str = ""
    review_decision: str | None = None
    updated_at: str = ""
    closed_at: datetime | None = None
    merge_commit: GhCommit | None = None
    status_check_rollup: list[check_results.GhCheck] | None = None


class PullRequestLookup(NamedTuple):
    pr: PullRequestState | None = None
    printed: GhPullRequest | None = None  # What `pr` was made from.
    hint: str | None = None  # What the user must do before gh can work.
    failed: str | None = None  # Why the lookup failed. The caller keeps its previous result.

    @property
    def brief(self) -> PullRequest | None:
        """The pull request as a terminal shows it."""
        if self.pr is None:
            return None
        return PullRequest(**{n: getattr(self.pr, n) for n in PullRequest.__struct_fields__})

    @property
    def is_open(self) -> bool:
        return self.pr is not None and self.pr.state in ("open", "draft")


NONE_YET = PullRequestLookup()


async def look_up(
    root: str, branch: str, previous: PullRequestLookup = NONE_YET
) -> PullRequestLookup:
    """`previous` saves the calls of gh whose answers cannot have changed."""
    try:
        remotes = (await read_git(root, "config", "--get-regexp", r"^remote\.", ok=(0, 1))).text
    except MoorageError as error:
        return PullRequestLookup(failed=error.message)
    if not remotes:
        return PullRequestLookup()
    try:
        lookup = await _view(root, branch, previous)
    except MoorageError as error:
        if error.code != "not_found":
            return PullRequestLookup(failed=error.message)
        lookup = PullRequestLookup(hint=gh.MISSING)
    # The hints about gh are of no use in a repository that has no GitHub remote.
    return lookup if "github" in remotes.lower() else lookup._replace(hint=None)


async def _view(root: str, branch: str, previous: PullRequestLookup) -> PullRequestLookup:
    hidden = bool(previous.pr and previous.pr.checks_hidden)
    if not hidden:
        output = await gh.try_gh(root, "pr", "view", "--json", f"{_FIELDS},{_CHECKS_FIELD}")
        # A fine-grained token may not read checks, and that fails the whole call.
        hidden = output.code != 0 and _CHECKS_FIELD.encode() in output.stderr
    if hidden:
        output = await gh.try_gh(root, "pr", "view", "--json", _FIELDS)
    lookup = parse_lookup(output)
    if not (lookup.pr and lookup.printed):
        return lookup
    pr = replace(lookup.pr, worktree=shown_name(root), branch=branch, checks_hidden=hidden)
    if lookup.is_open:
        return lookup._replace(pr=await _with_comments(root, pr, lookup.printed, previous))
    if await _branch_is_newer(Path(root), branch, lookup.printed):
        return PullRequestLookup()
    if landed := lookup.printed.merge_commit:
        # GitHub may have squashed or rebased. If git's config is locked, a later lookup records it.
        with contextlib.suppress(MoorageError):
            await record_squash(Path(root), branch, pr.head, landed.oid)
    return lookup._replace(pr=pr)


async def _with_comments(
    root: str, pr: PullRequestState, printed: GhPullRequest, previous: PullRequestLookup
) -> PullRequestState:
    old = previous.pr if previous.pr and previous.pr.url == pr.url else None
    untouched = previous.printed and previous.printed.updated_at == printed.updated_at
    # A new comment changes `updatedAt`, but the resolving of a thread need not.
    if old and untouched and not (old.error or any(each.place for each in old.comments)):
        return replace(pr, comments=old.comments)
    try:
        return replace(pr, comments=tuple(d.summary for d in await read_discussions(root, pr.url)))
    except MoorageError as error:
        cause = f"its comments were not read: {error.message}"
        return replace(pr, comments=old.comments if old else (), error=cause)


async def _branch_is_newer(top: Path, branch: str, closed: GhPullRequest) -> bool:
    """gh goes by name, so it also finds the pull request of an earlier branch of that name."""
    ref = LOCAL_REFS + branch
    if closed.closed_at is None or await resolve_commit(top, ref) == closed.head_ref_oid:
        return False
    log = await read_git(top, "log", "-g", "--date=unix", "--format=%gd", ref, "--", ok=(0, 128))
    created = log.text.rpartition("@{")[2].removesuffix("}")
    return created.isdigit() and int(created) >= closed.closed_at.timestamp()


def parse_lookup(output: ProgramOutput) -> PullRequestLookup:
    if output.code != 0:
        stderr = output.stderr.lower()
        if b"no pull requests found" in stderr or b"known github host" in stderr:
            return PullRequestLookup()
        if gh.is_signed_out(output):
            return PullRequestLookup(hint=gh.SIGNED_OUT)
        return PullRequestLookup(failed=gh.failure_of(output).message)
    try:
        printed = gh.decode_output(output, GhPullRequest)
    except MoorageError as error:
        return PullRequestLookup(failed=error.message)
    if not printed.url.startswith(("https://", "http://")):
        return PullRequestLookup(failed="gh gave no web address for the pull request")
    checks, is_open = printed.status_check_rollup or [], printed.state == "OPEN"
    pr = PullRequestState(
        number=printed.number,
        url=printed.url,
        title=printed.title[:MAX_TITLE_CHARS],
        state=_state(printed),
        checks=check_results.overall_result(checks),
        base=printed.base_ref_name,
        head=printed.head_ref_oid,
        review=_REVIEWS.get(printed.review_decision),
        conflicting=is_open and printed.mergeable == "CONFLICTING",
        failing=check_results.failing_checks(checks, printed.head_ref_oid) if is_open else (),
    )
    return PullRequestLookup(pr, printed)


def _state(printed: GhPullRequest) -> Literal["open", "draft", "merged", "closed"]:
    if printed.state == "OPEN":
        return "draft" if printed.is_draft else "open"
    return "merged" if printed.state == "MERGED" else "closed"
