"""The last step of Keep: moves the branch, its index and the target to commits that exist already.

The three moves are one shell script, which outlives a host that is killed. So they are all made,
or the script takes back those that it made.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from moorage.host.programs import ProgramOutput, run_program
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS, contains_commit, resolve_commit
from moorage.host.repos.git.running import CHANGE_TIMEOUT_SECONDS, read_git
from moorage.host.repos.keep.merge import MergeTarget
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import TARGET_MOVED, TREE_CHANGED

_SCRIPT = r"""
work=$1 branch=$2 old=$3 new=$4 reason=$5 target=$6 landed=$7 checkout=$8
# The host's pipes close if it is killed, and writing to them would end git.
exec 2>"$work/errors" >&2
trap : TERM

set_index() {
    for try in 1 2 3 4 5 6 7 8 9; do  # Another git, such as an agent's, may hold the lock briefly.
        git update-index -z --index-info <"$work/$1" 2>/dev/null && return
        sleep 0.2
    done
    git update-index -z --index-info <"$work/$1"
}
restore_branch() {
    [ "$new" = "$old" ] && return
    if [ "$old" ]; then git update-ref -m "reset: Keep failed" "$branch" "$old" "$new"
    else git update-ref -d "$branch" "$new"; fi
}
move_target() {
    if [ -z "$checkout" ]; then  # This refuses anything but a fast-forward.
        git fetch --quiet --no-write-fetch-head --no-recurse-submodules . "$landed:$target"
    elif [ "$(git -C "$checkout" symbolic-ref HEAD)" = "$target" ]; then
        # The branch's merge options, such as --squash, could keep it from moving.
        GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="branch.${target#refs/heads/}.mergeOptions" \
        GIT_CONFIG_VALUE_0=--no-squash git -C "$checkout" merge \
            --quiet --ff-only --no-autostash --no-overwrite-ignore "$landed"
    fi
    git merge-base --is-ancestor "$landed" "$target"
}

[ "$(git symbolic-ref HEAD)" = "$branch" ] || { echo "another branch was checked out"; exit 1; }
if [ "$new" != "$old" ]; then
    git update-ref -m "$reason" "$branch" "$new" "$old" || exit 1
    set_index new || { restore_branch || exit 2; exit 1; }
fi
if [ "$target" ] && ! move_target; then
    [ "$new" = "$old" ] || { restore_branch && set_index old; } || exit 2
    exit 1
fi
if [ "$new" != "$old" ]; then
    git merge --quit
    git update-index -q --refresh
    git hook run --ignore-missing post-commit
fi
exit 0
"""
_NOT_TAKEN_BACK = 2


class BranchMove(NamedTuple):
    branch: str
    old: str | None  # None before the first commit.
    new: str
    subject: str  # For the reflog.
    # Whether the index takes this path from `new`. Elsewhere, what is staged stays staged.
    stages: Callable[[bytes], bool]


async def move_branches(
    repo: RepoFolders, move: BranchMove, target: MergeTarget | None, landed: str | None
) -> None:
    """Move the branch, and fast-forward any `target` to `landed`. Returns only once both are so."""
    top = repo.top
    with tempfile.TemporaryDirectory(prefix="moorage-keep-") as folder:
        await _write_index_changes(top, move, Path(folder))
        own = (LOCAL_REFS + move.branch, move.old or "", move.new, f"commit (keep): {move.subject}")
        other = (LOCAL_REFS + target.branch, landed, target.worktree) if target else (None,) * 3
        argv = ["sh", "-c", _SCRIPT, "keep", folder, *own, *(os.fspath(a or "") for a in other)]
        try:
            code = (await run_program(argv, top, timeout=CHANGE_TIMEOUT_SECONDS)).code
        except MoorageError as error:
            if error.code != "timeout":
                raise
            code = _NOT_TAKEN_BACK
        reason = ProgramOutput(code, b"", Path(folder, "errors").read_bytes()).error_summary
    branch_tip = await resolve_commit(top, LOCAL_REFS + move.branch)
    target_tip = await resolve_commit(top, LOCAL_REFS + target.branch) if target else None
    goal, tip = (landed, target_tip) if target else (move.new, branch_tip)
    if goal and tip and await contains_commit(top, tip, goal):
        return
    if code == _NOT_TAKEN_BACK and move.old != move.new:
        message = f"Keep stopped: {reason}. The work is in the commit {move.new[:12]}"
        raise MoorageError("failed", message)
    if target and target_tip != target.tip:
        message = f"{target.branch} moved meanwhile; nothing was changed, so keep again"
        raise MoorageError("conflict", message, cause=TARGET_MOVED)
    if branch_tip != move.old:
        message = f"{move.branch} got a commit meanwhile; nothing was changed, so keep again"
        raise MoorageError("conflict", message, cause=TREE_CHANGED)
    name = target.branch if target else move.branch
    raise MoorageError("failed", f"{name} did not move: {reason}; nothing was changed")


async def _write_index_changes(top: Path, move: BranchMove, folder: Path) -> None:
    """Write the input for `update-index` that makes the move, and the input that takes it back."""
    listing = ("diff-index", "--cached", "-z", "--raw", "--no-renames", move.new, "--")
    fields = (await read_git(top, *listing)).fields
    new, old = [], []
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        if move.stages(path):
            new_mode, old_mode, new_id, old_id, _ = record[1:].split()
            new.append(b"%s %s\t%s\0" % (new_mode, new_id, path))
            old.append(b"%s %s\t%s\0" % (old_mode, old_id, path))
    (folder / "new").write_bytes(b"".join(new))
    (folder / "old").write_bytes(b"".join(old))
