"""Writes a commit of a given tree, with the user's hooks and signing. No branch moves.

`git commit` would commit whatever its hooks leave in the index. So the hooks are run here, on a
copy of the index, and the commit is made from the tree itself.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from moorage.host.repos.git.index import copied_index
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.running import change_git, read_git
from moorage.protocol.errors import MoorageError


async def commit_with_hooks(
    repo: RepoFolders, tree: str, parents: Sequence[str], message: str, *, merging: bool = False
) -> str:
    """With `merging`, the hooks are those of `git merge`."""
    top = repo.top
    async with copied_index(repo) as env:
        await change_git(top, "read-tree", "--reset", "-i", tree, env=env)
        await change_git(top, "update-index", "-q", "--refresh", env=env, ok=(0, 1))
        file = Path(env["GIT_INDEX_FILE"]).with_name("COMMIT_EDITMSG")
        file.write_text(f"{message.strip()}\n", encoding="utf-8")
        await _run_hook(top, env, "pre-merge-commit" if merging else "pre-commit")
        await _run_hook(
            top, env, "prepare-commit-msg", str(file), "merge" if merging else "message"
        )
        await _run_hook(top, env, "commit-msg", str(file))
        text = (await change_git(top, "stripspace", stdin=file.read_bytes())).stdout
    if not text:
        raise MoorageError("invalid", "a hook left the commit message empty")
    return await write_commit(top, tree, parents, text)


async def write_commit(top: Path, tree: str, parents: Sequence[str], message: bytes) -> str:
    signing = await read_git(top, "config", "--type=bool", "commit.gpgSign", ok=(0, 1))
    options = ["--gpg-sign"] if signing.text == "true" else []
    options += [word for parent in parents for word in ("-p", parent)]
    return (await change_git(top, "commit-tree", *options, tree, stdin=message)).text


async def _run_hook(top: Path, env: Mapping[str, str], name: str, *args: str) -> None:
    running = ("hook", "run", "--ignore-missing", name, "--", *args)
    output = await change_git(top, *running, env=env, ok=range(256))
    if b"'hook' is not a git command" in output.stderr:
        raise MoorageError("version", "Keep needs git 2.38 or later; upgrade git")
    if output.code:
        raise MoorageError("failed", f"the {name} hook refused: {output.error_summary}")
