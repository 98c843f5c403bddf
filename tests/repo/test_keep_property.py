"""Whatever is changed and whatever is chosen, what lands is what was shown.

The expected files are worked out here, from the patches that a client is given.
"""

import os
import random
import re
import shutil

import pytest

from moorage.client import MoorageError
from moorage.host.repos.keep.hunks import without_hunks
from moorage.host.repos.keep.messages import default_message
from moorage.protocol.changes import ReadPatch
from moorage.protocol.checkouts import RunWork
from moorage.protocol.keeping import DiscardChanges, FilePart, UndoDiscard
from tests.repo.test_keep import add, keep, review
from tests.support.random_edits import files_of, random_edits, seed_files


def hunks_of(moorage, shown, file, context):
    patch = bytearray()
    moorage.call(
        ReadPatch("local", shown.changes.comparison, file.key, context), receive=patch.extend
    )
    return re.findall(rb"(?m)^(@@ -(\d+)(?:,(\d+))? .*)\n((?:[-+ \\].*\n)*)", bytes(patch))


def applied(old, hunks):
    lines = re.findall(rb"[^\n]*\n|[^\n]+", old)
    for _, start, count, body in reversed(hunks):
        count = int(count or 1)
        at = int(start) - bool(count)
        new = re.findall(rb"(?m)^[+ ](.*)\n(\\?)", body)
        lines[at : at + count] = [text + (b"" if no_newline else b"\n") for text, no_newline in new]
    return b"".join(lines)


def choose(rng, moorage, shown, base, present):
    """Random parts to leave out, and the files that there must be without them."""
    parts, removed, written = [], set(), {}
    names = {name for file in shown.changes.files for name in (file.path, file.old_path) if name}
    for file in shown.changes.files:
        own = {file.path, file.old_path or file.path}
        # A file and a folder of one name can only be chosen together.
        tangled = any(a.startswith(f"{b}/") or b.startswith(f"{a}/") for a in own for b in names)
        has_hunks = not file.notice and file.status in ("modified", "renamed")
        kind = rng.choice(("all", "none", "some", "some") if has_hunks else ("all", "none"))
        if kind == "none" and not tangled:
            parts.append(FilePart(file.path))
            continue
        removed |= own
        if file.status != "deleted":
            written[file.path] = present[file.path]
        if kind == "some" and not tangled:
            hunks = hunks_of(moorage, shown, file, rng.choice((1, 3)))
            out = rng.sample(hunks, rng.randint(1, max(1, len(hunks) - 1)))
            parts.append(FilePart(file.path, tuple(hunk[0].decode() for hunk in out)))
            content = applied(
                base[file.old_path or file.path][1], [h for h in hunks if h not in out]
            )
            written[file.path] = present[file.path][0], content
    return tuple(parts), {name: base[name] for name in base.keys() - removed} | written


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEEP_SEEDS", 4))))
def test_what_lands_is_what_was_shown(repo, seed):
    rng, moorage = random.Random(seed), repo.instance
    seed_files(repo.path, rng)
    repo.commit({})
    base, worktree = files_of(repo.path), add(repo)
    for _ in range(seed % 3):
        random_edits(worktree.path, rng, 8)
        worktree.commit({"commits": str(rng.random())})
    random_edits(worktree.path, rng, 12)
    worktree.write({"always": "kept"})
    if seed % 2:
        repo.commit({"theirs": "theirs"})
    theirs = {name: file for name, file in files_of(repo.path).items() if name == "theirs"}
    present, shown = files_of(worktree.path), review(worktree)
    parts, expected = choose(rng, moorage, shown, base, present)
    assert parts

    moorage.call(DiscardChanges(str(worktree.path), parts, shown.tree))
    assert files_of(worktree.path) == expected
    moorage.call(UndoDiscard("local", str(worktree.path)))
    assert files_of(worktree.path) == present

    keep(worktree, expect=shown.tree, leave_out=parts, squash=seed % 4 > 1)
    assert files_of(repo.path) == expected | theirs
    assert files_of(worktree.path) == present
    left = {name for file in review(worktree).changes.files for name in (file.path, file.old_path)}
    assert left - {None} == {name for name, _ in expected.items() ^ present.items()}
    keep(worktree)
    assert files_of(repo.path) == present | theirs
    assert [each.git("status", "--porcelain") for each in (repo, worktree)] == ["", ""]


def test_a_file_and_the_folder_that_replaced_it_are_chosen_together(repo):
    repo.commit({"x/inner": "inner"})
    worktree = add(repo)
    shutil.rmtree(worktree.path / "x")
    worktree.write({"x": "a file"})
    with pytest.raises(MoorageError, match="x would be both a file and a folder"):
        keep(worktree, leave_out=(FilePart("x/inner"),))


WHOLE_PATCH = b"@@ -1,3 +1,4 @@\n+new\n a\n b\n-c\n+C\n\\ No newline at end of file\n"


@pytest.mark.parametrize(
    ("headers", "result"),
    [
        pytest.param(["@@ -0,0 +1 @@"], b"a\nb\nC", id="no context"),
        pytest.param(["@@ -2,2 +3,2 @@ def f():"], b"new\na\nb\nc\n", id="the last line"),
        pytest.param(["@@ -3 +4 @@"] * 2, b"new\na\nb\nc\n", id="named twice"),
        pytest.param(["@@ -3 +3 @@"], None, id="from another version"),
        pytest.param(["@@ -1,3 +1,4 @@", "@@ -3 +4 @@"], None, id="overlapping"),
        pytest.param(["3"], None, id="no header"),
    ],
)
def test_taking_hunks_out(headers, result):
    arguments = (b"a\nb\nc\n", b"new\na\nb\nC", WHOLE_PATCH, headers)
    if result is None:
        with pytest.raises(MoorageError, match="is not the header"):
            without_hunks(*arguments)
    else:
        assert without_hunks(*arguments) == result


@pytest.mark.parametrize(
    ("prompt", "commits", "message"),
    [
        ("Fix it\nIn detail", [], "Fix it\n\nIn detail"),
        ("word " * 20, [], "word " * 13 + "word…\n\n" + "word " * 19 + "word"),
        ("Fix it", ["Its own message\n\nWhy"], "Its own message\n\nWhy"),
        ("Fix it", ["One", "Two\n\nWhy"], "Fix it\n\n- One\n- Two"),
        ("", [], "Update a"),
    ],
)
def test_the_default_message(prompt, commits, message):
    runs = [RunWork(prompt, ("a",)), RunWork("Other work", ("b",))]
    assert default_message(["a"], runs, commits) == message
