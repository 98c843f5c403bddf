"""`moorage settings`: list, read and change the settings."""

import contextlib
import difflib
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import (
    print_json,
    print_table,
    print_text,
    printable,
    to_json,
)
from moorage.client import Client, MoorageError
from moorage.home import Home
from moorage.protocol.settings import Settings

Key = tuple[str, ...]


def _complete(_context: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    keys = (_format_key(key) for key, _ in _leaves(Settings({}).as_dict()))
    return [key for key in keys if key.startswith(typed)]


key_argument = click.argument("key", shell_complete=_complete)


@click.group(
    "settings",
    invoke_without_command=True,
    epilog=examples(
        "moorage settings set terminal.lifetime ephemeral",
        "moorage settings get terminal.shell_history_lines",
        '"$EDITOR" "$(moorage settings path)"',
    ),
)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, read and change the settings."""
    if context.invoked_subcommand is None:
        _print(_values(), (), as_json)


@command.command("get")
@key_argument
@json_option
def get(key: str, as_json: bool) -> None:
    """Print one setting, or a whole section."""
    if (value := _find(values := _values(), _parse_key(key))) is None:
        close = difflib.get_close_matches(key, [_format_key(k) for k, _ in _leaves(values)], 1)
        hint = f"did you mean {close[0]}?" if close else "`moorage settings` lists them"
        raise MoorageError("not_found", f"there is no setting {key}; {hint}")
    _print(value, _parse_key(key), as_json)


@command.command("set", context_settings={"ignore_unknown_options": True})
@key_argument
@click.argument("value")
def change(key: str, value: str) -> None:
    """Write one setting into the file, keeping its comments. VALUE is text, or TOML."""
    with Client() as client:
        path, typed_value = _parse_key(key), value
        if not isinstance(_find(client.settings().values, path), str):
            with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
                typed_value = tomllib.loads(f"value = {value}")["value"]
        client.set_setting(path, typed_value)


@command.command("reset")
@key_argument
def reset(key: str) -> None:
    """Go back to a setting's default."""
    with Client() as client:
        client.set_setting(_parse_key(key), None)


@command.command("path")
def path() -> None:
    """Print where the settings file is, or would be."""
    click.echo(Home.locate().config)


def _values() -> dict[str, Any]:
    with Client() as client:
        return client.settings().values


def _print(value: Any, key: Key, as_json: bool) -> None:
    if as_json:
        print_json(value)
    elif isinstance(value, dict):
        rows = [(_format_key(leaf), to_json(each)) for leaf, each in _leaves(value, key)]
        print_table(("KEY", "VALUE"), rows)
    else:
        print_text(f"{printable(value) if isinstance(value, str) else to_json(value)}\n")


def _leaves(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Each value in nested tables, with its full key."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*key, name))
    else:
        yield key, value


def _find(value: Any, key: Key) -> Any:
    for name in key:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _format_key(key: Key) -> str:
    return ".".join(name if re.fullmatch(r"[\w-]+", name, re.A) else to_json(name) for name in key)


def _parse_key(key: str) -> Key:
    """Split a dotted key as TOML does, so a part that contains a dot must be quoted."""
    with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError, ValueError):
        ((found, _),) = _leaves(tomllib.loads(f"{key} = 0"))
        return found
    raise click.UsageError(f"{key!r} is not a key; write it like terminal.lifetime")
