"""Merges that change nothing in the repository, to learn what would conflict."""

from collections.abc import Mapping
from typing import NamedTuple

from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.running import MOORAGE_IDENTITY, read_git
from moorage.host.repos.keep.merge import merge_trees
from moorage.host.repos.trees.entries import EntryChange, parents_of
from moorage.host.repos.trees.objects import ObjectFolder

_BUILT_IN_DRIVER = "git merge-file --quiet %A %O %B"


class TouchedPaths(NamedTuple):
    """Where a change is, which tells the pairs of changes that need no trial merge."""

    files: frozenset[bytes] = frozenset()
    folders: frozenset[bytes] = frozenset()  # Those around the files.
    added_in: frozenset[bytes] = frozenset()  # The folders that get a file.
    deleted_in: frozenset[bytes] = frozenset()  # The folders that lose one.

    @classmethod
    def of(cls, changes: Mapping[bytes, EntryChange]) -> "TouchedPaths":
        def folders_without(side: int) -> frozenset[bytes]:
            paths = (path for path, change in changes.items() if change[side] is None)
            return frozenset(path.rpartition(b"/")[0] for path in paths) - {b""}

        folders = frozenset(folder for path in changes for folder in parents_of(path))
        return cls(frozenset(changes), folders, folders_without(0), folders_without(1))

    def may_conflict(self, other: "TouchedPaths") -> bool:
        """True for a shared file, a file against a folder, or a new file in a renamed folder."""
        return not self.files.isdisjoint(other.files) or any(
            one.files & two.folders or one.added_in & two.deleted_in
            for one, two in ((self, other), (other, self))
        )


async def commit_of(store: ObjectFolder, tree: str, *parents: str) -> str:
    """A temporary commit in the store. Git merges commits, and not trees."""
    options = [part for parent in dict.fromkeys(parents) for part in ("-p", parent)]
    committing = ("commit-tree", "--no-gpg-sign", *options, "-m", "trial", tree)
    return (await store.git(*committing, env=MOORAGE_IDENTITY)).text


async def trial_merge(store: ObjectFolder, ours: str, theirs: str) -> tuple[str, list[bytes]]:
    """The merged tree of two commits, and the files that conflict.

    Nobody asked for this merge, so git's own merge stands in for the repository's merge drivers.
    """
    listing = ("config", "-z", "--show-scope", "--get-regexp", r"^merge\..*\.driver$")
    fields = (await read_git(store.repo.top, *listing, ok=(0, 1))).fields
    settings = []
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, _, command = setting.decode(errors="surrogateescape").partition("\n")
        # `true` is the usual way to say "keep our side".
        if scope not in (b"system", b"global") and command != "true":
            quoted = key.replace("'", r"'\''")
            settings.append(f"'{quoted}'='{_BUILT_IN_DRIVER}'")

    async def git(*args: str, ok: tuple[int, ...]) -> ProgramOutput:
        return await store.git(*args, ok=ok, env={"GIT_CONFIG_PARAMETERS": " ".join(settings)})

    return await merge_trees(git, ours, theirs)
