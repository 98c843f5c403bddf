"""Reads files and folders, but only inside a terminal's worktree or folder. All of it blocks."""

import codecs
import contextlib
import itertools
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import find_worktree_root
from moorage.protocol.errors import MoorageError
from moorage.protocol.files import MEGABYTE, FileSettings, FolderEntry, OpenedPath

SNIFF_BYTES = 8000

# No SVG, which can hold scripts. It shows as text.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavif",
}
# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_ENCODING_BY_BOM = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DIFF_PREFIX = re.compile(r"^[ab]/")
_DIGITS = re.compile(r"([0-9]+)")


class ConfinedPath(NamedTuple):
    """A path, and the root that it must stay inside. Symlinks are resolved in both."""

    root: Path
    path: Path


def locate(folder: str, asked: str) -> ConfinedPath:
    if "\0" in asked:
        raise MoorageError("invalid", "a path cannot hold a NUL character")
    root = _real(find_worktree_root(folder) or folder)
    named = os.path.expanduser(asked) if asked.partition("/")[0] == "~" else asked  # noqa: PTH111
    # Tools print paths from the folder they run in or from the root, and git adds a/ and b/.
    guesses = [Path(folder, named), root / named, root / _DIFF_PREFIX.sub("", named)]
    if " " in named.strip():  # Quoted text may be a sentence that only ends in a path.
        guesses += [Path(folder, named.split()[-1]), root / named.split()[-1]]
    inside = [path for path in map(_real, guesses) if path.is_relative_to(root)]
    if not inside:
        raise _outside(asked, root)
    return ConfinedPath(root, next(filter(os.path.lexists, inside), inside[0]))


def read(target: ConfinedPath, limits: FileSettings) -> tuple[OpenedPath, bytes]:
    root, path = (shown_name(str(part)) for part in target)
    opened = OpenedPath(root=root, path=path, kind="folder")
    try:
        mode = target.path.lstat().st_mode
        # Just opening a device or a pipe can have effects.
        if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
            raise MoorageError("invalid", f"{path} is neither a file nor a folder")
        descriptor = _open(target)
        try:
            if stat.S_ISDIR(mode):
                return _list(opened, target, descriptor, limits.folder_entries), b""
            return _content(opened, descriptor, limits)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        raise MoorageError("not_found", f"there is no file {path[:300]}") from None
    except OSError as error:
        raise MoorageError("failed", f"cannot read {path[:300]}: {error.strerror}") from None


def as_utf8(content: bytes) -> bytes:
    """With LF line ends and no byte order mark. What is not UTF-8 is taken for Windows-1252."""
    encoding = next(
        (name for mark, name in _ENCODING_BY_BOM.items() if content.startswith(mark)), None
    )
    try:
        text = content.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode(encoding or "cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").encode()


def _open(target: ConfinedPath) -> int:
    """Open one component at a time, so that a symlink made since `locate` is not followed."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(target.root, flags)
    for part in target.path.relative_to(target.root).parts:
        parent = descriptor
        try:
            descriptor = os.open(part, flags, dir_fd=parent)
        finally:
            os.close(parent)
    return descriptor


def _content(opened: OpenedPath, descriptor: int, limits: FileSettings) -> tuple[OpenedPath, bytes]:
    head = os.pread(descriptor, SNIFF_BYTES, 0)
    opened = replace(opened, size=os.fstat(descriptor).st_size)
    image = next((kind for kind, sign in _IMAGES.items() if re.match(sign, head, re.DOTALL)), None)
    if not image and b"\0" in head and not head.startswith(tuple(_ENCODING_BY_BOM)):
        return replace(opened, kind="binary"), b""
    if opened.size > (limits.image_megabytes if image else limits.text_megabytes) * MEGABYTE:
        return replace(opened, kind="huge", media_type=image), b""
    content = os.pread(descriptor, max(opened.size, len(head)), 0)
    if image:
        return replace(opened, kind="image", media_type=image), content
    return replace(opened, kind="text"), as_utf8(content)


def _list(opened: OpenedPath, target: ConfinedPath, descriptor: int, limit: int) -> OpenedPath:
    with os.scandir(descriptor) as found:
        wanted = (entry for entry in found if entry.name != ".git")
        entries = [_entry(target, entry) for entry in itertools.islice(wanted, limit + 1)]
    return replace(opened, entries=sorted(entries[:limit], key=_order), cut=len(entries) > limit)


def _entry(target: ConfinedPath, entry: os.DirEntry[str]) -> FolderEntry:
    listed = FolderEntry(name=shown_name(entry.name), kind="blocked", link=entry.is_symlink())
    with contextlib.suppress(OSError):
        if listed.link and not _real(target.path / entry.name).is_relative_to(target.root):
            return listed
        if entry.is_dir():
            return replace(listed, kind="folder")
        if entry.is_file():
            return replace(listed, kind="file", size=entry.stat().st_size)
    return listed


def _order(entry: FolderEntry) -> tuple[bool, list[str]]:
    """Folders first, and `2` before `10`."""
    parts = _DIGITS.split(entry.name.casefold())
    padded = [part.zfill(20) if number % 2 else part for number, part in enumerate(parts)]
    return entry.kind != "folder", padded


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _outside(asked: str, root: Path) -> MoorageError:
    where = shown_name(str(root))
    return MoorageError("forbidden", f"{asked[:300]} is outside this terminal's folder, {where}")
