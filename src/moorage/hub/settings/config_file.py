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


class ConfigLineError(MoorageError):
    """A mistake on one line of the file."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__("invalid", f"line {line}: {reason}")
        self.reason = reason


def parse(text: str) -> Settings:
    """Parse and validate the text. Raises `ConfigLineError`."""
    try:
        return _validate(tomllib.loads(text), text)
    except tomllib.TOMLDecodeError as error:
        found = re.fullmatch(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        reason, line = found.groups() if found else (str(error), None)
        line = line or len(text.rstrip("\n").split("\n"))
        raise ConfigLineError(int(line), reason) from None
    except RecursionError:
        raise ConfigLineError(1, "nested too deeply") from None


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


def _validate(values: dict[str, Any], text: str) -> Settings:
    """Check the values against the schema, and restate msgspec's error for the user."""
    try:
        return Settings(values)
    except msgspec.ValidationError as error:
        reason, _, at = str(error).partition(" - at `$")
        path = _named_path(values, re.findall(r"\[\.\.\.\]|(?<=\.)[^.`\[]+", at))
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", reason):
            path, reason = [*path, unknown[1]], "there is no such setting"
        elif reason.startswith("Invalid enum value"):
            section = all_sections()[path[0]]
            fields = msgspec.json.schema(section)["$defs"][section.__name__]["properties"]
            reason = f"expected one of {', '.join(fields[path[-1]]['enum'])}"
        reason = reason[0].lower() + reason[1:]
        raise ConfigLineError(_line_of(path, text), f"{'.'.join(path)}: {reason}") from None


def _named_path(values: dict[str, Any], path: list[str]) -> list[str]:
    """Replace the `[...]` in an error's path with the name of the table that is invalid.

    msgspec does not say which table of a keyed section it was, so each one is tried.
    """
    if path[1:2] == ["[...]"]:
        for name, table in values[path[0]].items():
            try:
                Settings({path[0]: {name: table}})
            except msgspec.ValidationError:
                path[1] = name
                break
    return [name for name in path if name != "[...]"]


def _line_of(path: list[str], text: str) -> int:
    """The number of the first line that names the longest prefix of a setting's path."""
    table: list[str] = []
    best = (0, -1)
    for number, line in enumerate(text.split("\n"), 1):
        if found := _LINE.match(line):
            names = [key.strip("\"'") for key in re.findall(_KEY, found["table"] or found["key"])]
            if found["table"]:
                table, names = names, []
            prefix = [*table, *names][: len(path)]
            if prefix == path[: len(prefix)]:
                best = max(best, (len(prefix), -number))
    return -best[1]
