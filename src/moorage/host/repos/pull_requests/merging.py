"""Merges a pull request on GitHub, and says what speaks against that."""

from pathlib import Path

from msgspec import Struct

from moorage.host.repos.pull_requests.gh import PullRequestAddress, decode_output, run_gh
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import some_of
from moorage.protocol.pull_requests import MergeMethod, MergePullRequest, PullRequestDetails


class _Repository(Struct, rename="camel"):
    squash_merge_allowed: bool
    merge_commit_allowed: bool
    rebase_merge_allowed: bool
    viewer_default_merge_method: str


async def allowed_methods(top: Path, url: str) -> tuple[MergeMethod, ...]:
    """The one that the user chose last comes first."""
    fields = ",".join(_Repository.__struct_encode_fields__)
    viewed = await run_gh(top, "repo", "view", PullRequestAddress.of(url).repo, "--json", fields)
    repo = decode_output(viewed, _Repository)
    allowed: dict[MergeMethod, bool] = {
        "squash": repo.squash_merge_allowed,
        "merge": repo.merge_commit_allowed,
        "rebase": repo.rebase_merge_allowed,
    }
    methods = [method for method, is_allowed in allowed.items() if is_allowed]
    usual = repo.viewer_default_merge_method.lower()
    return tuple(sorted(methods, key=lambda method: method != usual))


def cautions_of(pr: PullRequestDetails) -> tuple[str, ...]:
    threads = sum(bool(comment.place) for comment in pr.comments)
    cautions = {
        f"checks fail ({some_of([check.name for check in pr.failing], 5)})": pr.failing,
        "checks are still running": pr.checks == "pending",
        "its checks cannot be read": pr.checks_hidden,
        "a reviewer has asked for changes": pr.review == "changes_requested",
        f"{threads} {'thread is' if threads == 1 else 'threads are'} unresolved": threads,
        "the worktree has commits that are not pushed": pr.unpushed,
        "the worktree has uncommitted files": pr.dirty,
    }
    return tuple(caution for caution, applies in cautions.items() if applies)


async def merge(top: Path, pr: PullRequestDetails, call: MergePullRequest) -> None:
    name = f"pull request #{pr.number}"
    if call.expect is not None and not (len(call.expect) >= 7 and pr.head.startswith(call.expect)):
        cause = f"{name} has changed since it was shown, and is now at {pr.head[:12]}"
        raise MoorageError("conflict", f"{cause}; nothing was merged")
    if pr.state == "draft":
        raise MoorageError("conflict", f"{name} is a draft; mark it as ready first")
    if pr.conflicting:
        raise MoorageError("conflict", f"{name} conflicts with {pr.base}; resolve that, and push")
    method = call.how or next(iter(pr.methods), None)
    if method not in pr.methods:
        raise MoorageError("invalid", f"the repository allows only {' or '.join(pr.methods)}")
    if set(pr.cautions) - set(call.accepted) and not call.force:
        raise MoorageError("confirm", f"{name} may not be ready: {'; '.join(pr.cautions)}")
    # Never `--delete-branch`: gh would check out the base branch in this worktree.
    await run_gh(top, "pr", "merge", pr.url, f"--{method}", f"--match-head-commit={pr.head}")
