"""`config.toml`: read as people save it, edited without loss, and applied live."""

import asyncio
import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.client import MoorageError
from moorage.hub.settings.config_file import parse, with_value
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.storage.database import Database
from moorage.protocol.encoding import decode_text
from moorage.protocol.settings import TerminalSettings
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
        (b"[terminal]\n\nshell = /bin/sh\n", "line 3: Invalid value"),
        (b'[terminal]\nshell = "x\n', "line 2: "),
        (
            b"[terminal]\nshell = ''\nlifetime = 'long'",
            "line 3: terminal.lifetime: expected one of durable, ephemeral",
        ),
        (b"\n[terminal]\nshel = 'x'\n", "line 3: terminal.shel: there is no such setting"),
        (b"# a\n[termnal]\n", "line 2: termnal: there is no such setting"),
        (b"\n\nterminal.reopen_hours = -1", "line 3: terminal.reopen_hours: expected `float` >="),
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
    with pytest.raises(MoorageError, match=r"^terminal\.low_memory: expected `bool`"):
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
