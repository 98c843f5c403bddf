"""Properties of the decoders that read what programs, repositories and tools give us.

Those of the wire, the link, the stored files and the settings are beside their other tests.
"""

import contextlib
import json
import re
import shutil
import struct
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from moorage.agents import arguments, keystrokes, profiles
from moorage.host.files.reading import as_utf8
from moorage.host.files.uploads import MAX_NAME_BYTES, safe_name
from moorage.host.files.watcher import decode_events
from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.status import parse_status
from moorage.host.repos.pull_requests.lookup import parse_lookup
from moorage.host.repos.trees.diffs import DiffEntry, parse_entries
from moorage.host.shell.lines import quote
from moorage.hub.repos.policy import parse_repo_file
from moorage.screen import Reply, SavedScreen, Screen, ScreenLoadError
from tests.support.view import THEME


def made_of(*pieces, anything):
    """Random input seldom gets past a decoder's first check, so most of it is the real words."""
    words = st.lists(st.sampled_from(pieces) | anything, max_size=30)
    return words.map(pieces[0][:0].join)


OUTPUT = made_of(
    *b"\x1b \x1b[ \x1b[? \x1b] \x1bP \x1bP$q \x1bP+q \x1b_ \x1b\\ \a ; : = ? $p".split(b" "),
    *b"2 4 6 7 8 9 11 21 52 99 133 633 777 7501 1049 99999 c h l m n q r t u".split(),
    *[b"rm -rf ~\r", b"726d0a", b"file://", b"%ff", b"\r\n", "世👩‍💻".encode()],
    *b"\x90 \x98 \x9b \x9c \x9d \x9f".split(b" "),
    anything=st.binary(max_size=3),
)
SEQUENCES = re.compile(rb"(?:\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P][ -~]*(?:\a|\x1b\\))+")
NAMES = st.binary(min_size=1).map(lambda name: name.replace(b"\0", b"/"))
NO_FILES = {"bash": [], "zsh": ["-f"], "fish": ["--no-config"]}


@contextlib.contextmanager
def screen_after(*reads):
    with contextlib.closing(Screen(9, 3, history=100, theme=THEME)) as screen:
        yield screen, [effect for read in reads for effect in screen.feed(read)]


@given(OUTPUT)
def test_no_output_makes_the_terminal_type_a_line(output):
    with screen_after(output) as (_, effects):
        replies = [effect.data for effect in effects if isinstance(effect, Reply)]
    assert [reply for reply in replies if not SEQUENCES.fullmatch(reply) or b"rm " in reply] == []


@given(OUTPUT, OUTPUT)
def test_a_screen_saved_anywhere_goes_on_as_if_it_had_not_been(before, after):
    with screen_after(before, after) as (whole, effects), screen_after(before) as (cut, first):
        saved = cut.save()
        with contextlib.closing(Screen.load(saved, history=100, theme=THEME)) as loaded:
            assert first + loaded.feed(after) == effects
            assert loaded.snapshot(None) == whole.snapshot(None)
            assert loaded.unsealed_text() == whole.unsealed_text()


@given(OUTPUT, st.data())
def test_a_saved_screen_with_a_wrong_byte_is_refused(output, data):
    with screen_after(output) as (screen, _):
        head = bytearray(screen.save().head)
    head[data.draw(st.integers(0, len(head) - 1))] ^= data.draw(st.integers(1, 255))
    with pytest.raises(ScreenLoadError):
        Screen.load(SavedScreen(bytes(head), b""), history=100, theme=THEME)


@given(made_of("ctrl-", "alt-", "shift+", "up", "f5", "enter", "ß", anything=st.text(max_size=2)))
def test_a_key_has_bytes_or_is_named_as_wrong(name):
    for modes in (b"", b"\x1b[>1u", b"\x1b[>31u"):
        with screen_after(modes) as (screen, _):
            try:
                assert screen.encode_key(name)
            except ValueError as error:
                assert "is not a key" in str(error)  # noqa: PT017


@given(st.binary(), st.binary())
def test_nothing_in_a_paste_is_taken_for_a_submit(before, pasted):
    with screen_after(b"\x1b[?2004h") as (screen, _):
        paste = screen.encode_paste(before + b"\x1b[201~\r" + pasted)
    assert [stroke.kind for stroke in keystrokes.parse(paste)] == ["text"]


@given(st.lists(st.tuples(NAMES, st.none() | NAMES, st.none() | st.tuples(*[st.integers(0)] * 2))))
def test_changed_files_are_read_whatever_their_names(files):
    raw, counts, expected = [], [], []
    for name, old, lines in files:
        paths, status = ((name,), "M") if old is None else ((old, name), "R")
        raw += [f":100644 100755 aa bb {status}90".encode(), *paths]
        numbers = b"%d\t%d\t" % lines if lines else b"-\t-\t"
        counts += [numbers + name] if old is None else [numbers, *paths]
        expected.append(DiffEntry(("100644", "100755"), ("aa", "bb"), status, paths, lines))
    assert list(parse_entries(raw + counts)) == expected


@given(st.lists(made_of("# ", "branch.ab ", "+1 ", "-", "²", "2", anything=st.text(max_size=2))))
@example(["# branch.ab # -²", "# branch.ab + -1"])
def test_any_status_of_git_is_read(records):
    status = parse_status(record.encode() for record in records)
    assert status.dirty == any(record.split(" ")[0] not in ("#", "!") for record in records)


@given(NAMES.filter(lambda name: not name.endswith(b"/")))
@example(b" a name  with spaces ")
def test_each_kind_of_status_entry_keeps_its_name(name):
    status = parse_status(
        [
            b"1 .M N... 100644 100644 100644 aa aa " + name,
            b"u UU N... 100644 100644 100644 100644 aa bb cc " + name,
            b"? " + name,
            b"? " + name + b"/",
            b"! " + name,
        ]
    )
    assert (status.changed, status.unmerged) == ([name] * 3, [name])
    assert (status.untracked_folders, status.ignored) == ([name + b"/"], [name])


@given(
    st.fixed_dictionaries(
        {"number": st.integers(), "state": st.sampled_from(["OPEN", "MERGED", "other"])},
        optional={
            "url": st.sampled_from(["https://git.example/1", "javascript:1"]) | st.none(),
            "title": st.text(),
            "statusCheckRollup": st.lists(
                st.dictionaries(
                    st.sampled_from(["name", "conclusion", "state", "startedAt"]),
                    st.none() | st.text(),
                )
            ),
        },
    ).map(lambda pull: json.dumps(pull).encode())
    | st.binary()
)
def test_gh_gives_a_pull_request_with_a_web_address_or_has_failed(printed):
    answer = parse_lookup(ProgramOutput(0, printed, b""))
    assert answer.failed or answer.pr.url.startswith("https://")


@given(st.lists(st.tuples(st.integers(-1, 2**31 - 1), st.integers(0, 2**32 - 1), NAMES)))
def test_file_events_keep_their_names(events):
    padded = [(watch, mask, name + bytes(16 - len(name) % 16)) for watch, mask, name in events]
    data = b"".join(struct.pack("iIII", w, mask, 0, len(name)) + name for w, mask, name in padded)
    read = [(w, m, name.encode(errors="surrogateescape")) for w, m, name in decode_events(data)]
    assert read == events


@given(
    made_of(
        *[b"[commands.a]\n", b"[worktrees]\n", b"[web]\n", b"worktrees = 1\n", b"commands = []\n"],
        *[b'argv = ["a"]\n', b'setup = "a"\n', b"env = {a = 1979-05-27}\n", b"\xff\xfe"],
        anything=st.binary(max_size=2),
    )
)
def test_a_repos_file_is_read_or_has_an_error(content):
    file = parse_repo_file("file", content)
    assert bool(file.error) != bool(file.digest)


@given(
    st.sampled_from(sorted(profiles.in_force({}).items())),
    st.lists(st.sampled_from(["--", "--resume", "--model=a", "-c", "--tools"]) | st.text()),
)
def test_an_agents_launch_keeps_every_argument_of_the_users(named, words):
    name, profile = named
    if command := arguments.recognize([profile], [name, *words]):
        launched = arguments.launch_argv(command, "session-1")
        assert (launched[0], list(launched[len(launched) - len(words) :])) == (name, words)
        assert "session-1" in " ".join(arguments.wake_argv(command, "session-1"))


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@given(words=st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=1))
def test_a_quoted_word_reaches_the_program_as_it_is(shell, words, tmp_path_factory):
    # Fish keeps these code points for its own use.
    words = [re.sub("[\uf600-\uf6ff\ufdd0-\ufdef]", "", word) for word in words]
    line = " ".join(quote(word, fish=shell == "fish") for word in words)
    env = {"HOME": str(tmp_path_factory.getbasetemp()), "LANG": "C.UTF-8"}
    command = [shutil.which(shell), *NO_FILES[shell], "-c", f"printf '%s\\0' {line}"]
    assert subprocess.check_output(command, env=env).decode().split("\0")[:-1] == words


@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\0\0\xfe\xff"]), st.binary())
def test_any_file_is_shown_as_text(mark, content):
    assert "\r" not in as_utf8(mark + content).decode()


@given(st.text() | made_of("..", "/", "世" * 70, anything=st.text(max_size=1)))
def test_an_uploads_name_stays_in_its_folder(name):
    safe = safe_name(name)
    assert safe.strip(".")
    assert not {"/", "\0"} & set(safe)
    assert len(safe.encode()) <= MAX_NAME_BYTES
