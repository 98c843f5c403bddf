"""Reading and editing the text of `config.toml`. Pure."""

import re
import tomllib
from collections.abc import MutableMapping
from typing import Any

import msgspec

from moorage.protocol.errors import MoorageError
from moorage.protocol.settings import Settings, all_sections

_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_KEYS = rf"{_KEY}(?:\s*\.\s*{_KEY})*"
_LINE = re.compile(rf"\s*(?:\[\s*(?P<table>{_KEYS})\s*\]|(?P<key>{_KEYS})\s*=)")


def parse(text: str) -> Settings:
    """A failure names the line and the cause."""
    try:
        return _check(tomllib.loads(text), text)
    except tomllib.TOMLDecodeError as error:
        found = re.fullmatch(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        cause, line = found.groups() if found else (str(error), None)
        line = line or len(text.rstrip("\n").split("\n"))
        raise MoorageError("invalid", f"line {line}: {cause}") from None
    except RecursionError:
        raise MoorageError("invalid", "line 1: nested too deeply") from None


def with_value(text: str, key: tuple[str, ...], value: Any) -> str:
    """Set one value, or with None remove it, and leave comments and layout as they are."""
    import tomlkit  # Slow to load, and most hubs never write.

    document = tomlkit.parse(text)
    table: MutableMapping[str, Any] = document
    for depth, name in enumerate(key[:-1], 2):
        if name not in table:
            if value is None:
                return text
            table[name] = tomlkit.table(is_super_table=depth < len(key))
        table = table[name]
        if not isinstance(table, MutableMapping):
            raise MoorageError("invalid", f"{name} is a value, so it holds no {key[depth - 1]}")
    try:
        if value is None:
            table.pop(key[-1], None)
        else:
            table[key[-1]] = value
    except (ValueError, TypeError) as error:
        raise MoorageError("invalid", f"{'.'.join(key)} cannot hold that: {error}") from None
    return tomlkit.dumps(document)


def _check(values: dict[str, Any], text: str) -> Settings:
    try:
        return Settings(values)
    except msgspec.ValidationError as error:
        cause, _, at = str(error).partition(" - at `$")
        path = _named_path(values, re.findall(r"\[\.\.\.\]|(?<=\.)[^.`\[]+", at))
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause):
            path, cause = [*path, unknown[1]], "there is no such setting"
        elif cause.startswith("Invalid enum value"):
            section = all_sections()[path[0]]
            fields = msgspec.json.schema(section)["$defs"][section.__name__]["properties"]
            cause = f"expected one of {', '.join(fields[path[-1]]['enum'])}"
        cause = cause[0].lower() + cause[1:]
        message = f"line {_line_of(path, text)}: {'.'.join(path)}: {cause}"
        raise MoorageError("invalid", message) from None


def _named_path(values: dict[str, Any], path: list[str]) -> list[str]:
    """msgspec does not say which of a section's tables was wrong, so try each."""
    if path[1:2] == ["[...]"]:
        for name, table in values[path[0]].items():
            try:
                Settings({path[0]: {name: table}})
            except msgspec.ValidationError:
                path[1] = name
                break
    return [name for name in path if name != "[...]"]


def _line_of(path: list[str], text: str) -> int:
    """The first line that spells most of the path."""
    table: list[str] = []
    best = (0, -1)
    for number, line in enumerate(text.split("\n"), 1):
        if found := _LINE.match(line):
            names = [key.strip("\"'") for key in re.findall(_KEY, found["table"] or found["key"])]
            if found["table"]:
                table, names = names, []
            spelled = [*table, *names][: len(path)]
            if spelled == path[: len(spelled)]:
                best = max(best, (len(spelled), -number))
    return -best[1]
