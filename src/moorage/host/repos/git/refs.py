"""Reads a repository's commits, branches and remotes."""

from pathlib import Path

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.running import read_git

MAX_BRANCHES = 2000
LOCAL_REFS, REMOTE_REFS = "refs/heads/", "refs/remotes/"


async def resolve_commit(folder: Path, name: str) -> str | None:
    """The id of the commit that `name` refers to, or None if there is no such commit."""
    args = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    found = await read_git(folder, *args, ok=(0, 1, 128))
    return found.text if found.code == 0 else None


async def branch_refs(folder: Path) -> list[str]:
    """The full ref names of the local and remote branches, most recently committed first."""
    form = "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)"
    refs = await read_git(
        folder, "for-each-ref", "--sort=-committerdate", form, LOCAL_REFS, REMOTE_REFS
    )
    return [ref for ref in refs.text.split("\n") if ref]


async def branch_names(folder: Path) -> list[str]:
    """Short branch names, local before remote."""
    refs = sorted(await branch_refs(folder), key=lambda ref: ref.startswith(REMOTE_REFS))
    return [ref.split("/", 2)[2] for ref in refs[:MAX_BRANCHES]]


async def without_remote(top: Path, branch: str) -> str:
    """`main` for `origin/main`, if `origin` is a remote. Any other name is unchanged."""
    remote, _, rest = branch.partition("/")
    return rest if rest and remote in (await read_git(top, "remote")).text.split() else branch


async def contains_commit(top: Path, commit: str, ancestor: str) -> bool:
    """Whether `ancestor` is `commit` itself or in its history."""
    args = ("merge-base", "--is-ancestor", ancestor, commit)
    return (await read_git(top, *args, ok=(0, 1))).code == 0


async def push_remote(top: Path, branch: str | None) -> str | None:
    """The remote to push `branch` to: the configured one, else `origin`, else the first."""
    remotes = (await read_git(top, "remote")).text.split()
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if (chosen := (await read_git(top, "config", key, ok=(0, 1))).text) in remotes:
            return chosen
    return "origin" if "origin" in remotes else next(iter(remotes), None)


def merge_heads(repo: RepoFolders) -> list[str]:
    """The other side of a merge in progress. Blocks."""
    try:
        return (repo.git_dir / "MERGE_HEAD").read_text().split()
    except FileNotFoundError:
        return []
