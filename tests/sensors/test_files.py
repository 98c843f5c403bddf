"""The host's side of the file viewer, of uploads and of the preview."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.client import MoorageError
from moorage.host.files import reading, uploads
from moorage.protocol import files
from tests.support.instance import wait_until


@pytest.fixture
def m(shared_moorage):
    return shared_moorage


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    (root / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / "top.txt").write_text("top\n")
    (root / "src/main.py").write_text("main\n")
    (tmp_path / "project-secrets").mkdir()
    (tmp_path / "project-secrets/key").write_text("secret")
    (root / "out").symlink_to("../project-secrets")
    (root / "in").symlink_to("src/main.py")
    return root


def opened(m, terminal, path):
    content = bytearray()
    return m.call(files.OpenPath(terminal, path), receive=content.extend), bytes(content)


def test_paths_open_as_tools_print_them_but_never_outside_the_worktree(m, project):
    terminal = m.new("cat", cwd=project / "src")
    for path in ("main.py", "src/main.py", "b/src/main.py", "../in", f"{project}/src/main.py"):
        result, content = opened(m, terminal, path)
        assert (result.path, content) == (f"{project}/src/main.py", b"main\n")
    for path in ("../out/key", "../../project-secrets/key", f"{project}/out", "../..", "~", "/"):
        with pytest.raises(MoorageError, match="outside this terminal's folder"):
            opened(m, terminal, path)
    with pytest.raises(MoorageError, match=r"there is no file|outside"):
        opened(m, terminal, "out/key")
    for path in ("missing", "main.py/x", "x" * 5000, "a\0b"):
        with pytest.raises(MoorageError, match=r"no file|too long|NUL"):
            opened(m, terminal, path)


def test_a_link_made_after_the_check_leads_nowhere(project):
    (project / "src/key").touch()
    place = reading.locate(str(project), "src/key")
    (project / "src").rename(project / "was")
    (project / "src").symlink_to("../project-secrets")
    with pytest.raises(MoorageError):
        reading.read(place, files.FileSettings())


def test_folders_and_files_that_cannot_be_shown(m, project):
    (project / "a10.bin").write_bytes(b"\x7fELF\0")
    (project / "a2.log").write_bytes(b"x" * 2_000_001)
    (project / "loop").symlink_to("loop")
    os.mkfifo(project / "pipe")
    terminal = m.new("cat", cwd=project)
    assert [(entry.name, entry.kind) for entry in opened(m, terminal, ".")[0].entries] == [
        ("src", "folder"),
        ("a2.log", "file"),
        ("a10.bin", "file"),
        ("in", "file"),
        ("loop", "blocked"),
        ("out", "blocked"),
        ("pipe", "blocked"),
        ("top.txt", "file"),
    ]
    for name, kind in (("a10.bin", "binary"), ("a2.log", "huge")):
        result, content = opened(m, terminal, name)
        assert (result.kind, content) == (kind, b"")
    with pytest.raises(MoorageError, match="neither a file nor a folder"):
        opened(m, terminal, "pipe")
    few = reading.read(reading.locate(str(project), "."), files.FileSettings(folder_entries=3))[0]
    assert (len(few.entries), few.cut) == (3, True)


@given(
    st.lists(st.text(st.characters(exclude_categories=("Cc", "Cs", "Cf"))), max_size=4),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_text_reads_the_same_in_any_usual_encoding(lines, encoding, newline):
    assert reading.as_utf8(newline.join(lines).encode(encoding)) == "\n".join(lines).encode()


def test_uploads_keep_their_bytes_stay_private_and_go_with_their_terminal(m):
    terminal, content = m.new("cat"), os.urandom(3_000_000)
    first, second = (
        Path(m.call(files.Upload(terminal, "../it's\n.png"), send=[data]).path)
        for data in (content, b"")
    )
    assert (first.name, first.read_bytes(), second.read_bytes()) == (".._it's_.png", content, b"")
    assert first.parent.stat().st_mode & 0o077 == 0
    m.set("files.upload_megabytes", 1)
    with pytest.raises(MoorageError, match="over 1 MB"):
        m.call(files.Upload(terminal, "big"), send=[content])
    assert set(first.parents[1].iterdir()) == {first.parent, second.parent}
    m.close(terminal)
    wait_until(lambda: not first.parents[1].exists())


def test_old_uploads_and_those_beyond_the_total_expire():
    day, limits = uploads.DAY_SECONDS, files.FileSettings(uploads_total_megabytes=5)
    aged = [uploads.StoredUpload(2 * day, 1, "old"), uploads.StoredUpload(4 * day, 1, "recent")]
    assert uploads.expired(aged, limits, now=10 * day) == ["old"]
    large = [uploads.StoredUpload(at, 2_000_000, at) for at in (1, 2, 3)]
    assert uploads.expired(large, limits, now=4) == [1]


def test_a_terminals_listening_ports_are_found(m):
    terminal = m.python(
        "import socket; s = socket.create_server(('127.0.0.1', 0));"
        "print('port', s.getsockname()[1], 'open'); input()"
    )
    port = int(m.wait_text(terminal, r"\d+(?= open)"))
    assert [found.port for found in m.call(files.ListListeners(terminal))] == [port]
    assert m.call(files.PortAnswers(terminal, port))
    with socket.socket(socket.AF_INET6) as closed:
        closed.bind(("::", 0))
        assert not m.call(files.PortAnswers(terminal, closed.getsockname()[1]))
