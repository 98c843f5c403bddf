"""Adds a worktree: picks its branch and folder, checks it out, and fills in what git leaves out."""

import asyncio
import itertools
import os
import re
from pathlib import Path

from msgspec.structs import replace

from moorage.host.repos.git.locations import RepoFolders, repo_folders
from moorage.host.repos.git.refs import LOCAL_REFS, REMOTE_REFS, branch_refs, resolve_commit
from moorage.host.repos.git.running import change_git, read_git
from moorage.host.repos.worktrees import saved_work, submodules
from moorage.host.repos.worktrees.included_files import copy_files, files_to_include
from moorage.host.repos.worktrees.listing import (
    BASE_KEY,
    ListedWorktree,
    current_worktree,
    head_branch,
    list_worktrees,
)
from moorage.host.repos.worktrees.start_point import StartPoint, choose_start, refs_named
from moorage.host.repos.worktrees.targets import default_branch
from moorage.host.repos.worktrees.unfinished import Attempt, AttemptNotes
from moorage.protocol.checkouts import AddCheckout
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Created, WorktreeSettings


async def implied_base(source: RepoFolders, call: AddCheckout) -> str | None:
    """The given base, or the default branch for a fresh worktree, or else the present branch."""
    if call.base not in (None, "HEAD"):
        return call.base
    if call.base is None and (call.fresh or call.restore):
        main = (await list_worktrees(source))[0].folder
        return await default_branch(source.top) or await head_branch(main)
    has_commit = await resolve_commit(source.top, "HEAD")
    return await head_branch(source.top) if has_commit else None


async def add_worktree(
    source: RepoFolders,
    call: AddCheckout,
    base: str | None,
    settings: WorktreeSettings,
    notes: AttemptNotes,
) -> Created:
    """After an error, `unfinished.undo` takes back what was made."""
    listed = await list_worktrees(source)
    main = listed[0]
    refs = await branch_refs(source.top)
    registered = {entry.folder for entry in listed}

    def folder_for(branch: str) -> Path:
        name = branch.removeprefix(settings.branch_prefix).replace("/", "-")
        return _folder_from_template(main, source.common_dir, settings.folder, name)

    def taken(folder: Path) -> bool:
        return os.path.lexists(folder) or folder in registered

    saved = await saved_work.find(source.top, call.restore) if call.restore else None
    if saved:
        call = await _call_to_restore(call, saved, listed)
    if call.numbered:
        numbered = (f"{call.branch}-{number}" for number in itertools.count(1))
        free = next(b for b in numbered if not refs_named(b, refs) and not taken(folder_for(b)))
        call = replace(call, branch=free)
    start = await choose_start(source.top, call, base, refs)
    branch = start.branch
    if in_use := next((e.worktree for e in listed if e.worktree.branch == branch), None):
        raise MoorageError("conflict", f"{branch} is checked out in {in_use.path} already")
    folders = (Path(f"{folder_for(branch)}-{number}") for number in itertools.count(2))
    folder = next(f for f in itertools.chain([folder_for(branch)], folders) if not taken(f))
    if call.folder and taken(folder := Path(call.folder)):
        raise MoorageError("conflict", f"{folder} is in use; move or remove it first")

    checkout = _checkout_to_copy_from(source, listed, base)
    included = await files_to_include(checkout) if checkout else []
    if call.id:
        attempt = Attempt(
            main=bytes(main.folder),
            folder=bytes(folder),
            new_branch=branch if start.is_new else None,
            commit=start.commit,
        )
        notes.write(call.id, attempt)
    warnings = [*start.warnings, *await _check_out(source, folder, start)]
    if start.is_new and base and {LOCAL_REFS + base, REMOTE_REFS + base} & set(refs):
        await change_git(source.top, "config", f"branch.{branch}.{BASE_KEY}", base)
    if folder.is_relative_to(main.folder) and not main.worktree.bare:
        await _exclude_from_main(source, main.folder, folder)
    if saved:
        warnings += await saved_work.restore(folder, saved, checkout)
    else:
        warnings += await submodules.fill(folder, checkout)
    copied, uncopied = await asyncio.to_thread(copy_files, included, checkout or folder, folder)
    made = (await current_worktree(await repo_folders(folder))).worktree
    return Created(
        worktree=made, copied=copied, commit=start.commit, warnings=(*warnings, *uncopied)
    )


async def _call_to_restore(
    call: AddCheckout, saved: saved_work.SavedCommits, listed: list[ListedWorktree]
) -> AddCheckout:
    """Use the old branch if it is free and has not moved. Otherwise make one at the old commit."""
    if saved.head is None:
        hint = f"read its files with `git show {saved_work.SAVED_REFS}{saved.name}:FILE`"
        raise MoorageError("invalid", f"that worktree had no commit; {hint}")
    old, in_use = saved.branch, {entry.worktree.branch for entry in listed}
    tip = await resolve_commit(listed[0].folder, LOCAL_REFS + old) if old else None
    if old and old not in in_use and tip in (None, saved.head):
        return replace(call, branch=old, numbered=False, at=saved.head)
    branch = f"{saved.branch or saved.name}-restored"
    return replace(call, branch=branch, numbered=True, at=saved.head)


async def _check_out(source: RepoFolders, folder: Path, start: StartPoint) -> list[str]:
    """Run `git worktree add`. Returns a warning if only its `post-checkout` hook failed."""
    options = ["--track"] if start.tracks else []
    options += ["-b", start.branch] if start.is_new else []
    point = start.tracks or (start.commit if start.is_new else start.branch)
    adding = ("worktree", "add", "--quiet", *options, "--", str(folder), point)
    added = await change_git(source.top, *adding, ok=range(256))
    if added.code == 0:
        return []
    # Git deletes a worktree whose checkout failed, but keeps one whose hook did.
    if all(entry.folder != folder for entry in await list_worktrees(source)):
        raise MoorageError("failed", f"git worktree failed: {added.error_summary}")
    return [f"its post-checkout hook failed: {added.error_summary}"]


def _checkout_to_copy_from(
    source: RepoFolders, listed: list[ListedWorktree], base: str | None
) -> Path | None:
    """Where ignored files and submodules come from. A bare repository has none of its own."""
    if source.top != source.common_dir:
        return source.top
    present = (entry for entry in listed if not entry.worktree.missing)
    return next((entry.folder for entry in present if base and entry.worktree.branch == base), None)


def _folder_from_template(main: ListedWorktree, common_dir: Path, template: str, name: str) -> Path:
    project = main.folder
    if main.worktree.bare and common_dir.name.startswith("."):
        # In a layout such as `project/.bare`, the worktrees are the other folders of `project`.
        project = common_dir.parent
        template = "{name}" if template == WorktreeSettings().folder else template
    values = {"project": project.name.removesuffix(".git") or "project", "name": name}
    filled = re.sub(r"\{(project|name)\}", lambda found: values[found[1]], template)
    return Path(os.path.realpath(project / os.path.expanduser(filled)))  # noqa: PTH111


async def _exclude_from_main(source: RepoFolders, main: Path, folder: Path) -> None:
    """Make the main worktree ignore a worktree inside it, which would show as untracked."""
    inner = str(folder.relative_to(main))
    if (await read_git(main, "check-ignore", "--quiet", f"./{inner}", ok=(0, 1, 128))).code == 1:
        exclude = source.common_dir / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as file:
            file.write("\n/" + re.sub(r"([\\*?\[])", r"\\\1", inner) + "/\n")
