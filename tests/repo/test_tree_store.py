"""The tree store on real repositories, without a host around it."""

import asyncio
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from moorage.host.file_clock import file_time
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import repo_folders
from moorage.host.repos.trees import diffs, entries, retention, snapshots
from moorage.host.repos.trees.applying import apply_change
from moorage.host.repos.trees.exporting import export_tree
from moorage.host.repos.trees.pins import MAX_PACKS
from moorage.host.repos.trees.store import TreeStores
from moorage.host.repos.trees.timing import tree_at
from moorage.protocol.changes import ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.rpc.tasks import Tasks
from tests.support.instance import wait_until
from tests.support.random_edits import files_of, random_edits, seed_files
from tests.support.repo import Repo

SEEDS = range(int(os.environ.get("FUZZ", 3)))
LINES = "".join(f"{number}\n" for number in range(20))


@pytest.fixture
def repo(stopped_moorage, monkeypatch):
    stopped_moorage.lend_environment(monkeypatch)
    return Repo.create(stopped_moorage, {"a.txt": LINES, ".gitignore": ".env\n"})


def with_store(repo, story, **review):
    """Run `story(stores, store)`."""

    async def run():
        folder, tasks = repo.instance.folder, Tasks()
        preferences = Preferences(folder / "none")
        preferences.set_settings({"review": review})
        stores = TreeStores(folder / "trees.2", folder / "trees.1", preferences, tasks)
        try:
            await story(stores, stores.open(await repo_folders(repo.path)))
        finally:
            await tasks.cancel(within=5)

    asyncio.run(run())


def tree_by_git(repo):
    """What `git add --all` would record. The index is put back."""
    index = Path(repo.git("rev-parse", "--path-format=absolute", "--git-path", "index"))
    shutil.copy2(index, index.with_name("saved"))
    repo.git("add", "--all", "--sparse")
    tree = repo.git("write-tree")
    index.with_name("saved").replace(index)
    return tree


async def listed(store, before, after, name="live"):
    found = await diffs.compare(store, store.comparison(before, after, name), ReviewSettings())
    return {file.path: file for file in found.files}


async def refusal(work):
    with pytest.raises(MoorageError) as raised:
        await work
    return raised.value.message


def stored_bytes(store):
    return sum(p.stat().st_size for p in (store.folder / "objects").rglob("*") if p.is_file())


@pytest.mark.parametrize("seed", SEEDS)
def test_snapshots_equal_git_add_and_undo_restores_exactly(repo, seed):
    rng = random.Random(seed)
    seed_files(repo.path, rng)
    repo.commit({})

    async def story(stores, store):
        random_edits(repo.path, rng)
        states, trees = [files_of(repo.path)], [await store.snapshot(hold="h")]
        for number in range(3):
            random_edits(repo.path, rng, 6)
            if rng.random() < 0.5:
                repo.git("add", "--all")
                random_edits(repo.path, rng, 2)
            states.append(files_of(repo.path))
            trees.append(await store.snapshot(hold="h"))
            await store.pin(f"turn-{number}", *trees[-2:])
        await stores.release("h")
        assert trees[-1] == tree_by_git(repo)

        # Out of order, an undo either changes nothing or can be taken back.
        try:
            undone = await apply_change(store, trees[1], trees[0], pin="u")
            await apply_change(store, undone.after, undone.before, pin="u")
        except MoorageError as error:
            assert "later changes conflict in" in error.message  # noqa: PT017
        assert files_of(repo.path) == states[-1]
        for number in (2, 1, 0):
            await apply_change(store, trees[number + 1], trees[number], pin="u")
            assert files_of(repo.path) == states[number]

    with_store(repo, story)


def test_an_undo_keeps_later_work_and_whatever_git_does_not_show(repo):
    repo.write({"private": "old\n", "gone": "1\n", ".env": "secret\n"})
    (repo.path / "private").chmod(0o600)

    async def story(_, store):
        before = await store.snapshot()
        repo.write({"a.txt": LINES.replace("2\n", "two\n", 1), "private": "new\n"})
        repo.write({".gitignore": "gone\n"})  # Now .env looks added, and `gone` deleted.
        after = await store.snapshot()
        repo.write({"a.txt": repo.read("a.txt") + "later\n", "gone": "2\n"})
        (repo.path / ".git" / "index.lock").touch()
        untouched = repo.fingerprint()
        message = await refusal(apply_change(store, after, before, pin="u"))
        assert message == "an ignored file is in the way of gone; nothing was changed"
        assert repo.fingerprint() == untouched

        repo.write({"gone": "1\n"})
        await apply_change(store, after, before, pin="u")
        assert (repo.read("a.txt"), repo.read(".env")) == (LINES + "later\n", "secret\n")
        assert repo.read("private") == "old\n"
        assert (repo.path / "private").stat().st_mode & 0o777 == 0o600
        assert (repo.path / ".git" / "index.lock").exists()

    with_store(repo, story)


KILLED_UNDO = """
import asyncio, os, shutil, signal, sys
from pathlib import Path
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import repo_folders
from moorage.host.repos.trees.applying import apply_change
from moorage.host.repos.trees.store import TreeStores
from moorage.rpc.tasks import Tasks

def die_at_the_third_file(event, arguments, renames=[]):
    if event == "os.rename" and arguments[0].endswith(".moorage-partial"):
        renames.append(arguments)
        if len(renames) == 3:
            os.kill(os.getpid(), signal.SIGKILL)

async def undo(folder):
    stores = TreeStores(folder / "trees.2", folder, Preferences(folder / "none"), Tasks())
    store = stores.open(await repo_folders(Path.cwd()))
    await apply_change(store, await store.snapshot(), "HEAD", pin="u")

sys.addaudithook(die_at_the_third_file)
asyncio.run(undo(Path(sys.argv[1])))
"""


def test_the_next_host_takes_back_an_undo_that_was_killed_halfway(repo):
    moorage = repo.instance
    repo.commit({f"f{number}": "old\n" for number in range(5)})
    repo.write({f"f{number}": "new\n" for number in range(5)} | {"added/file": "1\n"})
    before = files_of(repo.path)
    killed = subprocess.run([sys.executable, "-c", KILLED_UNDO, moorage.home.data], cwd=repo.path)
    assert killed.returncode == -signal.SIGKILL
    assert [repo.read(f"f{number}") for number in range(3)] == ["old\n", "old\n", "new\n"]
    repo.write({"f1": "edited since\n"})
    moorage.start()
    assert files_of(repo.path) == before | {"f1": ("file", b"edited since\n")}
    assert not list(moorage.home.data.glob("trees.2/*/journal-*"))


def test_only_what_a_diff_needs_is_stored_and_the_oldest_expire(repo, monkeypatch):
    rng = random.Random(1)
    repo.write({f"dirty/{number}": rng.randbytes(5000) for number in range(200)})

    async def story(stores, store):
        async def turn(name, files):
            before = await store.snapshot(hold=name)
            repo.write(files)
            after = await store.snapshot(hold=name)
            await store.pin(name, before, after)
            await stores.release(name)
            return before, after

        await turn("nothing", {})
        assert stored_bytes(store) == 0
        first = await turn("first", {"dirty/7": "small\n"})
        assert 5000 < stored_bytes(store) < 20_000
        assert list(await listed(store, *first)) == ["dirty/7"]

        shutil.rmtree(repo.path / "dirty")
        for number in range(4):
            last = await turn(f"t{number}", {f"new{number}": rng.randbytes(40_000)})
        assert stored_bytes(store) < 0.1 * (1 << 20)
        assert list(await listed(store, *last)) == ["new3"]
        assert "no longer kept" in await refusal(listed(store, *first))

        monkeypatch.setattr(retention, "RECENT_SECONDS", -1)
        held = await store.snapshot(hold="held")
        await stores.unpin(*(f"t{number}" for number in range(4)))
        await turn("sweep", {})
        assert len(await listed(store, repo.git("rev-parse", "HEAD"), held)) == 4
        await stores.release("held")
        assert stored_bytes(store) == 0

    with_store(repo, story, store_megabytes=0.1)


def test_many_pins_end_up_in_few_packs(repo):
    async def story(stores, store):
        base = await store.snapshot(hold="h")
        trees = []
        for number in range(MAX_PACKS + 1):
            blob = await entries.write_blob(store, b"%d" % number)
            trees.append(
                await entries.edit_tree(store, base, {b"n": entries.Entry("100644", blob)})
            )
            await store.pin(f"p{number}", base, trees[-1])
        await stores.release("h")
        assert len(list(store.folder.glob("objects/pack/*.pack"))) == 1
        for loose in store.folder.glob("objects/??"):
            shutil.rmtree(loose)
        assert list(await listed(store, base, trees[0])) == ["n"]

    with_store(repo, story)


def test_a_sparse_checkout_and_line_ends_agree_with_git(repo):
    repo.commit({"a/one": "1\n", "b/two": "2\n", "a/crlf": "x\r\n"})
    repo.git("config", "core.autocrlf", "input")
    repo.git("sparse-checkout", "set", "--sparse-index", "a")

    async def story(_, store):
        before = await store.snapshot()
        repo.write({"c/new": "3\r\n", "a/crlf": "x\r\ny\r\n"})
        after = await store.snapshot()
        assert list(await listed(store, before, after)) == ["a/crlf", "c/new"]
        assert after == tree_by_git(repo)
        await apply_change(store, after, before, pin="u")
        assert sorted(path.name for path in repo.path.iterdir()) == [
            ".git",
            ".gitignore",
            "a",
            "a.txt",
        ]

    with_store(repo, story)


def test_changes_inside_a_submodule_are_shown_and_undone(repo):
    library = Repo.create(repo.instance, {"code": LINES})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "sub")
    head = repo.commit({})
    inner = Repo(repo.instance, repo.path / "sub")

    async def story(stores, store):
        before = await store.snapshot(hold="h")
        inner.commit({"code": LINES + "committed\n"})
        inner.write({"loose": "uncommitted\n"})
        after = await store.snapshot(hold="h")
        assert "has uncommitted files" in await refusal(export_tree(store, after, head))
        await store.pin("turn", before, after)
        await stores.release("h")
        files = await listed(store, before, after)
        shown = {path: (file.notice, file.submodule) for path, file in files.items()}
        assert shown == {
            "sub": ("submodule", None),
            "sub/code": (None, "sub"),
            "sub/loose": (None, "sub"),
        }
        assert b"+uncommitted" in await diffs.whole_diff(store, store.comparison(before, after))
        undone = await apply_change(store, after, before, pin="u")
        assert files_of(inner.path) == {"code": ("file", LINES.encode())}
        await apply_change(store, undone.after, undone.before, pin="u")
        assert await store.snapshot() == after

    with_store(repo, story)


def test_a_large_file_is_exported_exactly_and_never_undone(repo, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_RECORDED_FILE_BYTES", 1000)
    head = repo.git("rev-parse", "HEAD")
    repo.write({"large": "x" * 2000, "small/file": "1\n"})

    async def story(_, store):
        tree = await store.snapshot()
        assert (await listed(store, head, tree))[
            "large"
        ].unrecorded == "A file too large to record."
        assert "too large to record: large;" in await refusal(
            apply_change(store, tree, head, pin="u")
        )
        real = await export_tree(store, tree, head)
        assert repo.git("show", f"{real}:small/file", f"{real}:large") == "1\n" + "x" * 2000
        assert real == tree_by_git(repo)
        repo.write({"large": "y" * 2001})
        assert "has changed since it was shown" in await refusal(export_tree(store, tree, head))

    with_store(repo, story)


def test_files_that_changed_before_the_snapshot_could_read_them(repo):
    def tick():
        start = file_time()
        return wait_until(lambda: (now := file_time()) > start + 0.02 and now)

    async def story(_, store):
        repo.write({"mine": "before the prompt\n"})
        moment = tick()
        repo.write({"a.txt": "the agent was quick\n"})
        missed = await tree_at(store, moment, fresh_since=0, hold="h")
        assert not missed.exact
        assert list(await listed(store, missed.tree, await store.snapshot())) == ["a.txt"]

        ahead, moment = await store.snapshot(), tick()
        repo.write({"mine": "overwritten\n"})
        (repo.path / "a.txt").unlink()
        for since, exact in ((0, True), (moment, False)):
            past = await tree_at(store, moment, fresh_since=since, hold="h")
            assert (past.tree, past.exact) == (ahead, exact)

    with_store(repo, story)
