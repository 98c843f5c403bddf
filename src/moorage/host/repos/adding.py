"""Making a worktree: its branch, its folder, and the ignored files that it needs."""

import asyncio
import itertools
import os
import re
import shutil
import stat
import tempfile
from pathlib import Path

from moorage.host.repos.repository import (
    BASE_KEY,
    LOCAL_REFS,
    REMOTE_REFS,
    Checkout,
    branch_refs,
    checkout_of,
    commit_of,
    list_worktrees,
    shown,
    this_worktree,
)
from moorage.host.repos.running import change_git, read_git
from moorage.protocol.checkouts import AddCheckout
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Created, WorktreeSettings

INCLUDE_FILE = ".worktreeinclude"
MAX_SMALL_FILE_BYTES = 256 << 10
LISTING_SECONDS = 300.0


async def add_worktree(source: Checkout, call: AddCheckout, settings: WorktreeSettings) -> Created:
    listed = await list_worktrees(source)
    main = Path(listed[0].worktree.path)
    refs = await branch_refs(source.top)
    registered = {entry.worktree.path for entry in listed}

    def place(branch: str) -> Path:
        name = branch.removeprefix(settings.branch_prefix).replace("/", "-")
        return _folder(main, settings.folder, name)

    def taken(folder: Path) -> bool:
        return os.path.lexists(folder) or str(folder) in registered

    branch = call.branch
    if call.numbered:
        numbered = (f"{call.branch}-{number}" for number in itertools.count(1))
        branch = next(b for b in numbered if not _refs_named(b, refs) and not taken(place(b)))
    await _check_name(source.top, branch)
    if holder := next((e.worktree for e in listed if e.worktree.branch == branch), None):
        raise MoorageError("conflict", f"{branch} is checked out in {holder.path} already")
    folders = (Path(f"{place(branch)}-{number}") for number in itertools.count(2))
    folder = next(f for f in itertools.chain([place(branch)], folders) if not taken(f))

    here = (await this_worktree(source)).worktree.branch
    options, start = await _start_point(source.top, branch, call.base, refs)
    included = await _included(source.top)
    await change_git(source.top, "worktree", "add", "--quiet", *options, "--", str(folder), start)
    base = call.base if call.base not in (None, "HEAD") else here
    if options and base and {LOCAL_REFS + base, REMOTE_REFS + base} & set(refs):
        await change_git(source.top, "config", f"branch.{branch}.{BASE_KEY}", base)
    if folder.is_relative_to(main):
        await _hide(source, main, folder)
    copied = await asyncio.to_thread(_copy, included, source.top, folder)
    made = await this_worktree(await checkout_of(folder))
    return Created(worktree=made.worktree, copied=copied)


def read_small_file(path: Path) -> bytes | None:
    """A file that a repo supplies. None if there is none."""
    try:
        if not stat.S_ISREG((found := path.stat()).st_mode):
            raise MoorageError("invalid", f"{shown(path)} is not a file")
        if found.st_size > MAX_SMALL_FILE_BYTES:
            raise MoorageError("limit", f"{shown(path)} is over {MAX_SMALL_FILE_BYTES:,} bytes")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise MoorageError("failed", f"cannot read {shown(path)}: {error.strerror}") from None


def _folder(main: Path, template: str, name: str) -> Path:
    values = {"project": main.name.removesuffix(".git") or "project", "name": name}
    filled = re.sub(r"\{(project|name)\}", lambda found: values[found[1]], template)
    return Path(os.path.realpath(main / os.path.expanduser(filled)))  # noqa: PTH111


def _refs_named(branch: str, refs: list[str]) -> list[str]:
    """The branch itself, and those of that name on remotes."""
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
    """The options of `git worktree add`, and what it checks out."""
    known = _refs_named(branch, refs)
    if LOCAL_REFS + branch in known:
        if base is not None:
            raise MoorageError(
                "conflict", f"the branch {branch} exists; give no base, or pick another name"
            )
        return (), branch
    if base is None and len(known) == 1:
        return ("--track", "-b", branch), known[0]
    # Git would prefer a tag of the same name.
    start = LOCAL_REFS + base if base and LOCAL_REFS + base in refs else base or "HEAD"
    if (commit := await commit_of(top, start)) is None:
        if base is None:
            raise MoorageError("conflict", f"{shown(top)} has no commit yet; make one first")
        raise MoorageError("not_found", f"there is no branch or commit named {base[:80]!r}")
    return ("-b", branch), commit


async def _included(top: Path) -> list[str]:
    """The files that `.worktreeinclude` names and that git ignores."""
    content = await asyncio.to_thread(read_small_file, top / INCLUDE_FILE)
    if not content:
        return []
    with tempfile.NamedTemporaryFile() as patterns:
        try:
            patterns.write(decode_text(content).encode())
        except MoorageError:  # To git a name is bytes, in any encoding.
            patterns.write(content)
        patterns.flush()
        listing = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns.name}")
        named = await read_git(top, *listing, timeout=LISTING_SECONDS)
    # The `./` keeps a name that starts with a colon from being taken for a pathspec.
    names = b"".join(b"./" + name + b"\0" for name in named.fields if not name.endswith(b"/"))
    ignored = await read_git(top, "check-ignore", "-z", "--stdin", stdin=names, ok=(0, 1))
    return [os.fsdecode(name) for name in ignored.fields]


def _copy(names: list[str], source: Path, target: Path) -> int:
    copied = 0
    for name in names:
        copy = target / name
        # What the branch itself has there stays, and none of its links is written through.
        if os.path.lexists(copy) or copy.parent.resolve() != copy.parent:
            continue
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / name, copy, follow_symlinks=False)
        except OSError as error:
            cause = f"{shown(Path(name))} could not be copied into it: {error.strerror}"
            raise MoorageError("failed", f"{target} was made, but {cause}") from None
        copied += 1
    return copied


async def _hide(source: Checkout, main: Path, folder: Path) -> None:
    """Keep a worktree that lies inside the main one out of that one's changes."""
    inner = str(folder.relative_to(main))
    if (await read_git(main, "check-ignore", "--quiet", f"./{inner}", ok=(0, 1, 128))).code == 1:
        exclude = source.common_dir / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as file:
            file.write("\n/" + re.sub(r"([\\*?\[])", r"\\\1", inner) + "/\n")
