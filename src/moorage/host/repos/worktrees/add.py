"""Adds a worktree: picks its branch and folder, and copies in the ignored files that it needs."""

import asyncio
import itertools
import os
import re
import shutil
import tempfile
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.config_files import read_small_file
from moorage.host.repos.git.locations import RepoFolders, repo_folders
from moorage.host.repos.git.refs import LOCAL_REFS, REMOTE_REFS, branch_refs, resolve_commit
from moorage.host.repos.git.running import change_git, read_git
from moorage.host.repos.worktrees.listing import BASE_KEY, current_worktree, list_worktrees
from moorage.protocol.checkouts import AddCheckout
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Created, WorktreeSettings

INCLUDE_FILE = ".worktreeinclude"
LISTING_SECONDS = 300.0


async def add_worktree(
    source: RepoFolders, call: AddCheckout, settings: WorktreeSettings
) -> Created:
    listed = await list_worktrees(source)
    main = listed[0].folder
    refs = await branch_refs(source.top)
    registered = {entry.folder for entry in listed}

    def folder_for(branch: str) -> Path:
        name = branch.removeprefix(settings.branch_prefix).replace("/", "-")
        return _folder_from_template(main, settings.folder, name)

    def taken(folder: Path) -> bool:
        return os.path.lexists(folder) or folder in registered

    branch = call.branch
    if call.numbered:
        numbered = (f"{call.branch}-{number}" for number in itertools.count(1))
        branch = next(b for b in numbered if not _refs_named(b, refs) and not taken(folder_for(b)))
    await _check_name(source.top, branch)
    if in_use := next((e.worktree for e in listed if e.worktree.branch == branch), None):
        raise MoorageError("conflict", f"{branch} is checked out in {in_use.path} already")
    folders = (Path(f"{folder_for(branch)}-{number}") for number in itertools.count(2))
    folder = next(f for f in itertools.chain([folder_for(branch)], folders) if not taken(f))

    current_branch = (await current_worktree(source)).worktree.branch
    options, start = await _start_point(source.top, branch, call.base, refs)
    included = await _files_to_include(source.top)
    await change_git(source.top, "worktree", "add", "--quiet", *options, "--", str(folder), start)
    base = call.base if call.base not in (None, "HEAD") else current_branch
    if options and base and {LOCAL_REFS + base, REMOTE_REFS + base} & set(refs):
        await change_git(source.top, "config", f"branch.{branch}.{BASE_KEY}", base)
    if folder.is_relative_to(main):
        await _exclude_from_main(source, main, folder)
    copied = await asyncio.to_thread(_copy_files, included, source.top, folder)
    made = await current_worktree(await repo_folders(folder))
    return Created(worktree=made.worktree, copied=copied)


def _folder_from_template(main: Path, template: str, name: str) -> Path:
    values = {"project": main.name.removesuffix(".git") or "project", "name": name}
    filled = re.sub(r"\{(project|name)\}", lambda found: values[found[1]], template)
    return Path(os.path.realpath(main / os.path.expanduser(filled)))  # noqa: PTH111


def _refs_named(branch: str, refs: list[str]) -> list[str]:
    """The refs of the local branch and the remote branches that are named `branch`."""
    return [
        ref
        for ref in refs
        if ref == LOCAL_REFS + branch
        or (ref.startswith(REMOTE_REFS) and ref.split("/", 3)[3:] == [branch])
    ]


async def _check_name(top: Path, branch: str) -> None:
    checked = await read_git(top, "check-ref-format", LOCAL_REFS + branch, ok=(0, 1))
    if checked.code or branch.startswith("-") or branch in ("HEAD", "@"):
        raise MoorageError(
            "invalid", f"{branch[:80]!r} cannot be a branch's name; try letters, digits, - and /"
        )


async def _start_point(
    top: Path, branch: str, base: str | None, refs: list[str]
) -> tuple[tuple[str, ...], str]:
    """The options for `git worktree add`, and the branch or commit that it checks out."""
    known = _refs_named(branch, refs)
    if LOCAL_REFS + branch in known:
        if base is not None:
            raise MoorageError(
                "conflict", f"the branch {branch} exists; give no base, or pick another name"
            )
        return (), branch
    if base is None and len(known) == 1:
        return ("--track", "-b", branch), known[0]
    # Use the branch's full ref, because git would prefer a tag of the same name.
    start = LOCAL_REFS + base if base and LOCAL_REFS + base in refs else base or "HEAD"
    if (commit := await resolve_commit(top, start)) is None:
        if base is None:
            raise MoorageError("conflict", f"{shown_name(top)} has no commit yet; make one first")
        raise MoorageError("not_found", f"there is no branch or commit named {base[:80]!r}")
    return ("-b", branch), commit


async def _files_to_include(top: Path) -> list[str]:
    """The files that `.worktreeinclude` names and that git ignores."""
    content = await asyncio.to_thread(read_small_file, top / INCLUDE_FILE)
    if not content:
        return []
    with tempfile.NamedTemporaryFile() as patterns:
        try:
            patterns.write(decode_text(content).encode())
        except MoorageError:  # Not text that we can decode. Git matches bytes, so pass them on.
            patterns.write(content)
        patterns.flush()
        listing = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns.name}")
        named = await read_git(top, *listing, timeout=LISTING_SECONDS)
    # The `./` keeps a name that starts with a colon from being taken for a pathspec.
    names = b"".join(b"./" + name + b"\0" for name in named.fields if not name.endswith(b"/"))
    ignored = await read_git(top, "check-ignore", "-z", "--stdin", stdin=names, ok=(0, 1))
    return [os.fsdecode(name) for name in ignored.fields]


def _copy_files(names: list[str], source: Path, target: Path) -> int:
    copied = 0
    for name in names:
        copy = target / name
        # Never overwrite a file of the branch, or write through one of its symlinks.
        if os.path.lexists(copy) or copy.parent.resolve() != copy.parent:
            continue
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / name, copy, follow_symlinks=False)
        except OSError as error:
            cause = f"{shown_name(Path(name))} could not be copied into it: {error.strerror}"
            raise MoorageError("failed", f"{target} was made, but {cause}") from None
        copied += 1
    return copied


async def _exclude_from_main(source: RepoFolders, main: Path, folder: Path) -> None:
    """Make the main worktree ignore a worktree inside it, which would show as untracked."""
    inner = str(folder.relative_to(main))
    if (await read_git(main, "check-ignore", "--quiet", f"./{inner}", ok=(0, 1, 128))).code == 1:
        exclude = source.common_dir / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as file:
            file.write("\n/" + re.sub(r"([\\*?\[])", r"\\\1", inner) + "/\n")
