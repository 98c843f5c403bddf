"""The git side of a pull request: pushing its branch, and deleting that branch after the merge."""

from pathlib import Path

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS, contains_commit, push_remote, resolve_commit
from moorage.host.repos.git.running import change_git
from moorage.host.repos.worktrees.listing import list_worktrees
from moorage.protocol.errors import MoorageError

_ANY_STATUS = range(256)
# Together, these replace only commits that the local branch has had at some time.
_REPLACE_OWN_COMMITS = ("--force-with-lease", "--force-if-includes")


async def push_branch(top: Path, remote: str, branch: str, *, force: bool = False) -> None:
    """Fails with `confirm` if the push must replace the branch's own earlier commits."""

    async def is_rejected(*options: str) -> bool:
        ref = LOCAL_REFS + branch
        pushing = ("push", "--porcelain", "--set-upstream", *options, "--", remote, f"{ref}:{ref}")
        pushed = await change_git(top, *pushing, ok=_ANY_STATUS)
        if pushed.code and b"\t[rejected]" not in pushed.stdout:
            raise MoorageError("failed", f"git push failed: {pushed.error_summary}")
        return pushed.code != 0

    if not await is_rejected():
        return
    if await is_rejected(*_REPLACE_OWN_COMMITS, *(() if force else ("--dry-run", "--no-verify"))):
        advice = "run `git pull --no-rebase` in its worktree, and push again"
        raise MoorageError("conflict", f"{remote}/{branch} has commits from elsewhere; {advice}")
    if not force:
        cause = f"{branch} was rebased or squashed, so a push replaces its commits on {remote}"
        raise MoorageError("confirm", cause)


async def delete_merged(repo: RepoFolders, branch: str, head: str) -> tuple[list[str], list[str]]:
    """Delete each copy of a branch that holds no more than `head`.

    Returns the names of those that were deleted, and why the others stay.
    """
    top, ref = repo.top, LOCAL_REFS + branch
    for entry in await list_worktrees(repo):
        if branch in (entry.worktree.branch, entry.worktree.base):
            return [], [f"the branch {branch} stays, since {entry.worktree.path} uses it"]
    deleted, warnings = [], []
    remote, tip = await push_remote(top, branch), await resolve_commit(top, ref)
    if remote and not await resolve_commit(top, head):  # Someone added to it on GitHub.
        await change_git(top, "fetch", "--quiet", "--no-tags", "--", remote, head, ok=_ANY_STATUS)
    if tip and await resolve_commit(top, head) and await contains_commit(top, head, tip):
        await change_git(top, "branch", "--quiet", "-D", "--", branch)
        deleted.append(branch)
    elif tip:
        warnings.append(f"the branch {branch} stays, since it has commits that were not merged")
    if remote:
        try:
            deleted += [f"{remote}/{branch}"] * await _delete_on_remote(top, remote, ref, head)
        except MoorageError as error:
            warnings.append(f"the branch {remote}/{branch} stays: {error.message}")
    return deleted, warnings


async def _delete_on_remote(top: Path, remote: str, ref: str, head: str) -> bool:
    """False if it is gone already, as when GitHub deletes merged branches by itself."""
    listed = (await change_git(top, "ls-remote", "--", remote, ref)).text.split()
    if ref not in listed:
        return False
    if listed[listed.index(ref) - 1] != head:
        raise MoorageError("conflict", "it has commits that were not merged")
    lease = f"--force-with-lease={ref}:{head}"
    await change_git(top, "push", "--quiet", "--no-verify", lease, "--", remote, f":{ref}")
    return True
