"""`config.toml`: read as people save it, edited without loss, and applied live."""

import asyncio
import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.client import MoorageError
from moorage.hub.settings.config_file import parse, read, with_value
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.storage.database import Database
from moorage.protocol.encoding import decode_text
from moorage.protocol.settings import Settings, TerminalSettings, all_sections
from moorage.rpc.daemon import Warnings

TEXT = '# Mine.\n[terminal]\nlifetime = "ephemeral"  # Keep nothing.\nshell = "/bin/sh"\n'


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(TEXT.encode("utf-8-sig"), id="byte order mark"),
        pytest.param(TEXT.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(TEXT.replace("\n", "\r").encode(), id="CR"),
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-16"), id="UTF-16"),
        pytest.param(TEXT.rstrip().encode(), id="no last newline"),
        pytest.param(TEXT.replace("\n", " \t\n\n\t").encode(), id="stray white space"),
    ],
)
def test_ordinary_variations_read_the_same(content):
    assert parse(decode_text(content)).as_dict() == parse(TEXT).as_dict() != parse("").as_dict()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[terminal]\n\nshell = /bin/sh\n", "line 3: terminal.shell: text needs quotes"),
        (b'[terminal]\nshell = "x\n', "line 2: "),
        (
            b"[terminal]\nshell = ''\nlifetime = 'long'",
            "line 3: terminal.lifetime: lifetime must be one of durable, ephemeral",
        ),
        (
            b"\n[terminal]\nshel = 'x'\n",
            "line 3: terminal.shel: there is no such setting; did you mean terminal.shell?",
        ),
        (b"# a\n[termnal]\n", "line 2: termnal: there is no such setting"),
        (
            b"\n\nterminal.reopen_hours = -1",
            "line 3: terminal.reopen_hours: reopen hours must be at least 0",
        ),
        (
            b"[appearance]\nfont_size = 99",
            "line 2: appearance.font_size: font size must be from 6 to 48",
        ),
        (
            b"[terminal]\nfont_size = 9",
            "line 2: terminal.font_size: there is no such setting; "
            "did you mean appearance.font_size?",
        ),
        (b"[commands.a]\nargv = 'ls -l'", "line 2: commands.a.argv: argv must be a list of words"),
        (b"[shortcuts]\nleader = 'x'", 'line 2: shortcuts.leader: leader cannot be "x"'),
        ("[terminal]\nshell = “sh”".encode(), "line 2: terminal.shell: this has a curly quote"),
        (b"[web]\n\norigin = 'box'", "line 3: web.origin: origin is a scheme and a host"),
        (b"[terminal]\n# caf\xe9\n", "line 2: not UTF-8"),
    ],
)
def test_a_wrong_file_gets_its_line_and_cause(content, cause):
    with pytest.raises(MoorageError) as caught:
        parse(decode_text(content))
    assert caught.value.message.startswith(cause)


@given(st.binary() | st.text("[]=.'\"#\n terminalshell1", max_size=60).map(str.encode))
def test_any_file_is_read_or_refused(content):
    with contextlib.suppress(MoorageError):
        assert parse(decode_text(content)).section(TerminalSettings)


@pytest.mark.parametrize(
    "value", ['"x"', "-1", "1e99", "nan", "true", "[1]", "{a = 1}", "2020-01-01"]
)
def test_no_message_names_a_type_or_a_regex(value):
    for name, section in all_sections().items():
        keys = "".join(f"{key} = {value}\n" for key in section.__struct_encode_fields__)
        found = read(f"[{name}{'.a' * section.keyed}]\n{keys}")
        assert Settings(found.values)
        for problem in found.problems:
            assert not re.search(r"Expected|`(str|int|float|bool|array)|\^|\$`|\\s", str(problem))


def live_settings(folder, *contents):
    """The settings in force after the file has had each of these contents, with restarts."""

    async def load():
        for content in contents:
            (folder / "config.toml").write_bytes(content)
            collections = Collections(database := Database(folder / "db", Warnings()))
            settings = LiveSettings(folder / "config.toml", collections)
            collections.commit_and_publish()
            database.close()
        return settings

    return asyncio.run(load())


@pytest.mark.parametrize(
    "mistake", [b"shell_history_lines = -1", b"shell_history_lines = 9x", b"shel_history_lines = 9"]
)
def test_a_mistake_costs_only_its_key_which_keeps_its_value(tmp_path, mistake):
    before = b"[terminal]\nshell_history_lines = 50000\nreopen_hours = 1"
    settings = live_settings(tmp_path, before, b"[terminal]\n%b\nshell = 'sh'" % mistake)
    assert settings.current.section(TerminalSettings) == TerminalSettings(
        shell="sh", shell_history_lines=50_000
    )
    assert len(settings.warnings) == 1


@pytest.mark.parametrize(
    ("content", "lifetime"),
    [
        (b'[terminal\nlifetime = "ephemeral"', "ephemeral"),
        (b"[terminal]\nlifetime = ephemeral", "ephemeral"),
        (b'[terminal]\nlifetime = "ephmeral"', "ephemeral"),
        (b'[terminal]\nlifetme = "ephemeral"', "ephemeral"),
        (b'lifetime = "ephemeral"', "ephemeral"),
        (b"# caf\xe9", "ephemeral"),
        (b'[terminal\nlifetime = "durable"', "durable"),
        (b'[terminal]\n# lifetime = "ephemeral"\nshel = 1', "durable"),
    ],
)
def test_a_mistake_never_turns_storing_on(tmp_path, content, lifetime):
    settings = live_settings(tmp_path, b"", content)
    assert settings.current.section(TerminalSettings).lifetime == lifetime


def test_commands_warn_of_a_misspelt_key_and_the_other_keys_apply(stopped_moorage):
    moorage = stopped_moorage
    moorage.home.create()
    moorage.home.config.write_text(f"{TEXT}low_memry = true\n")
    started = moorage.run("new", "--", "cat")
    assert "line 5: terminal.low_memry" in started.stderr
    assert "did you mean terminal.low_memory?" in started.stderr
    assert moorage.show(started.stdout.strip()).lifetime == "ephemeral"
    refused = moorage.run("settings", "set", "appearance.font_size", "99", status=1)
    assert refused.stderr.endswith("moorage: font size must be from 6 to 48\n")
    moorage.run("settings", "set", "appearance.font_size", "9")
    moorage.run("settings", "reset", "terminal.low_memry")
    assert moorage.run("settings", "get", "appearance.font_size").stderr == ""


def test_an_edit_keeps_comments():
    edited = with_value(TEXT, ("terminal", "lifetime"), "durable")
    assert edited == TEXT.replace("ephemeral", "durable")
    assert with_value(TEXT, ("terminal", "shell"), None) == TEXT.replace('shell = "/bin/sh"\n', "")


def test_the_file_applies_live_and_the_last_good_settings_stay(moorage):
    target = moorage.folder / "dotfiles.toml"
    target.write_text(TEXT)
    moorage.home.config.symlink_to(target)
    assert moorage.show(moorage.new("cat")).lifetime == "ephemeral"
    moorage.set("terminal.low_memory", True)
    assert moorage.home.config.is_symlink()
    assert target.read_text() == f"{TEXT}low_memory = true\n"
    with pytest.raises(MoorageError, match=r"^low memory must be true or false$"):
        moorage.set("terminal.low_memory", "yes")

    target.write_text("[terminal]\nlifetime = 3\n")
    error = moorage.watch("settings", lambda settings: settings["current"].error)
    assert "line 2: terminal.lifetime" in error
    moorage.restart()
    assert moorage.show(moorage.new("cat")).lifetime == "ephemeral"
    assert error in moorage.json("status")["warnings"]


@pytest.mark.parametrize("vanish", [Path.unlink, lambda path: path.write_text("")])
def test_a_file_that_an_editor_is_saving_does_not_reset_the_settings(tmp_path, vanish):
    async def check():
        (path := tmp_path / "config.toml").write_text(TEXT)
        settings = LiveSettings(path, Collections(Database(tmp_path / "db", Warnings())))
        before = settings.current
        for _ in range(2):
            vanish(path)
            settings.refresh()
            assert settings.current.as_dict() == before.as_dict()
            path.write_text(TEXT)
            settings.refresh()

        vanish(path)
        settings.changed.connect((changed := asyncio.Event()).set)
        following = asyncio.create_task(settings.poll_forever())
        await changed.wait()
        following.cancel()
        assert settings.current.as_dict() == parse("").as_dict()

    asyncio.run(check())
