"""Git changes folder itself and other programs start from a shell. Both must behave the same."""

import asyncio

import pytest

from moorage.host.programs import run_program
from moorage.protocol.errors import MoorageError


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize(
    "argv", [("git", "rev-parse", "--show-toplevel"), ("pwd",)], ids=lambda argv: argv[0]
)
def test_it_runs_in_the_folder_behind_a_link(tmp_path, argv):
    folder, link = tmp_path.resolve() / "it's -C $here", tmp_path / "link"
    asyncio.run(run_program(("git", "init", str(folder)), tmp_path))
    link.symlink_to(folder)
    assert asyncio.run(run_program(argv, link)).text == str(folder)


@pytest.mark.parametrize("program", ["git", "pwd"])
@pytest.mark.parametrize("name", ["gone", "a file", "gone\x1b\nin two lines"])
def test_a_folder_that_is_not_there_is_named(tmp_path, program, name):
    (tmp_path / "a file").touch()
    with pytest.raises(MoorageError) as raised:
        asyncio.run(run_program((program, "--version"), tmp_path / name))
    assert raised.value.code == "not_found"
    assert raised.value.message == f"there is no folder {tmp_path / name}"


@pytest.mark.parametrize("program", ["git", "gh"])
def test_a_program_that_is_not_on_the_path_is_named(tmp_path, program):
    with pytest.raises(MoorageError, match=f"^{program} is not on the PATH"):
        asyncio.run(run_program((program, "status"), tmp_path, env={"PATH": str(tmp_path)}))
