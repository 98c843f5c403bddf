"""Whatever the last release offered to programs is still there."""

import sys
import types

import click
import pytest

from tests.install.surface import RELEASED, broken, listing
from tests.install.surface.python_api import Describer
from tests.install.surface.services import command


def test_every_statement_about_the_release_still_holds():
    lost = broken(RELEASED.read_text(encoding="utf-8").splitlines(), listing())
    assert not lost, "These were true of the release, and are not now:\n" + "\n".join(lost)


SAMPLE = """
from typing import Literal
from msgspec import Struct

class Size(Struct):
    cols: int

class Pane(Struct):
    kind: str
    size: Size | None
    side: Literal["left", "right"] = "left"

class Client:
    def read(self, pane: Pane, lines: int = 10) -> list[Size]: ...
"""
COMPATIBLE = {
    "a new optional field": ('= "left"\n', '= "left"\n    title: str = ""\n'),
    "a new optional parameter": ("= 10", "= 10, raw: bool = False"),
    "a new Literal value": ('"right"', '"right", "top"'),
    "a new member of a union": ("Size | None", "Size | str | None"),
    "a string narrowed to a Literal": ("kind: str", 'kind: Literal["shell", "agent"]'),
    "a field that becomes optional": ("cols: int", "cols: int = 80"),
    "a renamed class with an alias": (
        "Size(Struct):\n    cols: int",
        "Extent(Struct):\n    cols: int\nSize = Extent",
    ),
}
BREAKING = {
    "a removed field": ("    kind: str\n", ""),
    "a renamed field": ("cols", "columns"),
    "a renamed class": ("Size", "Extent"),
    "a renamed method": ("read", "text"),
    "a renamed parameter": ("lines", "rows"),
    "a new required field": ("cols: int", "cols: int\n    rows: int"),
    "a new required parameter": ("= 10", "= 10, *, raw: bool"),
    "an optional parameter put before another": ("lines:", "raw: bool = False, lines:"),
    "a removed Literal value": (', "right"', ""),
    "another default": ("= 10", "= 20"),
    "another type": ("cols: int", "cols: str"),
    "another result": ("list[Size]", "Size"),
}


@pytest.mark.parametrize("change", [*COMPATIBLE, *BREAKING])
def test_only_a_breaking_change_of_a_module_is_reported(change, monkeypatch):
    def described(source):
        module = types.ModuleType("moorage.sample")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(source, vars(module))
        return list(Describer([module], promised_only=False).module(module))

    changed = SAMPLE.replace(*(COMPATIBLE | BREAKING)[change])
    assert changed != SAMPLE
    assert bool(broken(described(SAMPLE), described(changed))) == (change in BREAKING)


@pytest.mark.parametrize(
    ("parameters", "breaks"),
    [
        pytest.param([click.Option(["--name", "-n"]), click.Option(["--cwd"])], False, id="grown"),
        pytest.param([click.Option(["--title"])], True, id="renamed"),
        pytest.param([click.Option(["--name"], is_flag=True)], True, id="made a flag"),
        pytest.param([click.Option(["--name"], required=True)], True, id="made required"),
        pytest.param([click.Option(["--name"]), click.Argument(["id"])], True, id="new argument"),
    ],
)
def test_only_a_breaking_change_of_a_command_is_reported(parameters, breaks):
    released = command("new", click.Command("new", params=[click.Option(["--name"])]))
    present = command("new", click.Command("new", params=parameters))
    assert bool(broken(released, present)) == breaks
