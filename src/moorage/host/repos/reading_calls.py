"""Serves the calls that find generated files, and the present lines of review comments."""

from moorage.host.repos.comment_lines import follow_comment
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.git.running import read_git
from moorage.host.repos.services import RepoServices
from moorage.protocol.reading import FindGenerated, LocateComments
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

_ATTRIBUTE_VALUES = {b"set": True, b"true": True, b"unset": False, b"false": False}


def register(router: Router, services: RepoServices) -> None:
    async def generated(call: FindGenerated, _: Channel) -> dict[str, bool]:
        args = ("check-attr", "-z", "--stdin", "linguist-generated")
        names = "".join(f"{name}\0" for name in call.files).encode()
        fields = (await read_git(await real_path(call.path), *args, stdin=names)).fields
        return {
            name.decode(): _ATTRIBUTE_VALUES[value]
            for name, value in zip(fields[::3], fields[2::3], strict=False)
            if value in _ATTRIBUTE_VALUES
        }

    async def locate(call: LocateComments, _: Channel) -> list[int | None]:
        repo, trees = await repo_folders(await real_path(call.path)), call.comparison
        store = services.trees.open(repo, trees.store) if trees else services.trees.open(repo)
        before, after = (trees.before, trees.after) if trees else (None, await store.snapshot())
        files: dict[str, list[str]] = {}
        found: list[int | None] = []
        for comment in call.comments:
            tree = before if comment.removed else after
            if tree is None:  # A removed line is in no file of the worktree.
                found.append(comment.line)
                continue
            if (name := f"{tree}:{comment.path}") not in files:
                blob = await store.git("cat-file", "blob", "--end-of-options", name, ok=(0, 128))
                text = blob.stdout.decode("utf-8-sig", errors="replace")
                files[name] = text.split("\n") if blob.code == 0 else []
            found.append(follow_comment(comment, files[name]))
        return found

    router.add(FindGenerated, generated)
    router.add(LocateComments, locate)
