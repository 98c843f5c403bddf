"""Reads a branch's own commits, to tell whether they hold something that must not land."""

from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.git.running import change_git, read_git
from moorage.host.repos.keep.review import ReviewState

# This key under `branch.NAME` has the id of each discard whose changes are in the branch's commits.
DISCARDED_KEY = "moorage-discarded"
MAX_MESSAGES = 50


class BranchHistory(NamedTuple):
    messages: list[str]  # Of the commits since the fork point, oldest first, without merges.
    commits: int
    paths: set[bytes]  # Every path that one of the commits changed.
    added: set[bytes]
    holds_discarded: bool


async def read_history(top: Path, review: ReviewState) -> BranchHistory:
    if not review.heads or review.heads[0] in review.fork.commits:
        return BranchHistory([], 0, set(), set(), holds_discarded=False)
    span = (*review.heads, "--not", *review.fork.commits, "--")
    count = int((await read_git(top, "rev-list", "--count", *span)).text)
    listing = ("log", "-z", "--no-merges", "--reverse", f"--max-count={MAX_MESSAGES}")
    messages = (await read_git(top, *listing, "--format=%B", *span)).fields
    # With `-c`, a merge lists only what it changed itself.
    listing_paths = ("log", "-z", "--format=", "--name-only", "--no-renames", "-c", "--root")
    paths = (await read_git(top, *listing_paths, *span)).fields
    added = (await read_git(top, *listing_paths, "--diff-filter=A", *span)).fields
    return BranchHistory(
        [message.decode(errors="replace").strip() for message in messages],
        count,
        set(filter(None, paths)),
        set(filter(None, added)),
        holds_discarded=await holds_discarded(top, review.worktree.branch),
    )


async def holds_discarded(top: Path, branch: str | None) -> bool:
    return (await read_git(top, "config", _key(branch), ok=(0, 1))).code == 0


async def record_discarded(top: Path, branch: str, discard: str) -> None:
    await change_git(top, "config", "--add", _key(branch), discard)


async def forget_discarded(top: Path, branch: str, discard: str = "") -> None:
    """Forget one discard, or all of them."""
    await change_git(top, "config", "--unset-all", _key(branch), f"^{discard}", ok=(0, 5))


def _key(branch: str | None) -> str:
    return f"branch.{branch}.{DISCARDED_KEY}"
