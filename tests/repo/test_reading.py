"""The decisions behind reading a diff: where a comment is by now, and how an editor is opened."""

import os
import subprocess

import pytest

from moorage.host.repos.comment_lines import follow_comment
from moorage.hub.repos.editors import editor_launch
from moorage.hub.repos.reading import MAX_MARKS, MAX_REVIEWS, beyond_bounds
from moorage.protocol.changes import LineComment
from moorage.protocol.reading import EditorSettings, GetEditorLaunch, ReadingProgress
from moorage.protocol.remote import HostSettings

FILE = GetEditorLaunch("box", "/w/app", "a #1.py", 7)


@pytest.mark.parametrize(("lines", "line"), [
    pytest.param("a } b", 2, id="unchanged"),
    pytest.param("x } y a } b", 5, id="a twin took its place"),
    pytest.param("x \t}\r b", 2, id="indented, with CRLF"),
    pytest.param("a b x } y", None, id="only a twin is left"),
    pytest.param("a b", None, id="deleted"),
])  # fmt: skip
def test_a_comment_follows_its_line(lines, line):
    comment = LineComment(path="f", line=2, quote="}", text="?", above=("a",), below=("b",))
    assert follow_comment(comment, lines.split(" ")) == line


@pytest.mark.parametrize(("editor", "host", "url"), [
    ("vscode", None, "vscode://file/w/app/a%20%231.py:7"),
    ("cursor", HostSettings(), "cursor://vscode-remote/ssh-remote+box/w/app/a%20%231.py:7"),
    ("zed", HostSettings(ssh="ssh://me@far:22"), "zed://ssh/me@far:22/w/app/a%20%231.py:7"),
    ("jetbrains", None, "jetbrains://idea/navigate/reference?project=app&path=a%20%231.py%3A6"),
    ("jetbrains", HostSettings(), None),
    ("vscode", HostSettings(command=("docker", "exec")), None),
])  # fmt: skip
def test_editor_links(editor, host, url):
    launch = editor_launch(EditorSettings(open_in=editor), FILE, host)
    assert (launch.url, bool(launch.argv)) == (url, url is None)


@pytest.mark.parametrize(("editor", "arguments"), [
    ("vim -c 'set nu'", ["-c", "set nu", "+7", "/w/app/a #1.py"]),
    ("code --wait", ["--wait", "--goto", "/w/app/a #1.py:7"]),
])  # fmt: skip
def test_the_editor_variable_may_hold_arguments(tmp_path, editor, arguments):
    program = tmp_path / editor.split()[0]
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.defpath}", "EDITOR": editor}
    argv = editor_launch(EditorSettings(), FILE, None).argv
    title, printed = subprocess.check_output(argv, env=env, text=True).split("\a")
    assert (title, printed.splitlines()) == ("\x1b]2;Editor", arguments)


def test_the_reviews_read_longest_ago_are_forgotten():
    many = {str(n): ReadingProgress(location="local", updated_at=n) for n in range(MAX_REVIEWS + 1)}
    assert beyond_bounds(many) == ["0"]
    viewed = {str(n): "" for n in range(MAX_MARKS)}
    full = {str(n): ReadingProgress(location="local", viewed=viewed, updated_at=n) for n in (1, 2)}
    assert beyond_bounds(full) == ["1"]
