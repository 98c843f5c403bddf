"""Reading and editing the text of `config.toml`. Pure."""

import contextlib
import copy
import re
import tomllib
from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

import msgspec

from moorage.hub.settings.checking import Key, Mistake, valid_part
from moorage.protocol.errors import MoorageError
from moorage.protocol.settings import Settings

# A file with more lines that are not TOML counts as unreadable.
MAX_SKIPPED_LINES = 10
MAX_LOCATED_MISTAKES = 100

_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_KEYS = rf"{_KEY}(?:\s*\.\s*{_KEY})*"
_LINE = re.compile(rf"\s*(?:\[+\s*(?P<table>{_KEYS})\s*\]|(?P<key>{_KEYS})\s*=)")


_PASTED_CHARACTER = re.compile("[\u00a0\u2000-\u200b\u2018\u2019\u201c\u201d\u3000]")
# What the TOML parser's messages begin with, and the same in the user's words.
_SYNTAX_REASONS = {
    "Invalid value": "text needs quotes around it, and true and false are in small letters",
    "Cannot overwrite": "this is set twice",
    "Cannot declare": "this heading is there twice",
    "Expected '='": "write it as name = value",
    "Expected ']'": "the heading needs a ] at its end",
    "Expected newline": "there is more after the value; text needs quotes around it",
    "Illegal character '\\n'": "the closing quote is missing",
    "Unterminated string": "the closing quote is missing",
    "Unclosed array": "the list needs a comma or its closing ]",
    "Unescaped '\\'": "write a backslash twice, or use single quotes",
    "Invalid statement": "this is not a heading, a setting or a comment that begins with #",
}


class Problem(NamedTuple):
    line: int
    mistake: Mistake

    def __str__(self) -> str:
        key = ".".join(self.mistake.key)[:200]
        return f"line {self.line}: {key + ': ' if key else ''}{self.mistake.reason}"


class ReadSettings(NamedTuple):
    values: dict[str, Any]  # The valid ones.
    problems: list[Problem]


def read(text: str) -> ReadSettings:
    """Read every key that is valid. Raises `invalid` if the text as a whole is not TOML."""
    written, problems = _load(text)
    values, mistakes = valid_part(written)
    keys = list(_keys_by_line(text)) if mistakes else []
    problems += (Problem(_line_of(m.key, keys), m) for m in mistakes[:MAX_LOCATED_MISTAKES])
    return ReadSettings(values, sorted(problems))


def parse(text: str) -> Settings:
    """Read text that must be right as a whole. Raises `invalid` with its first problem."""
    values, problems = read(text)
    if problems:
        raise MoorageError("invalid", str(problems[0]))
    return Settings(values)


def with_earlier_values(found: ReadSettings, earlier: dict[str, Any]) -> dict[str, Any]:
    """Give each mistaken key the value that it had, since its default might trim a history."""
    values = found.values
    for _, mistake in found.problems:
        key = mistake.meant or mistake.key
        if key and _at(values, key) is None and (value := _at(earlier, key)) is not None:
            table = changed = copy.deepcopy(values)
            for name in key[:-1]:
                table = table.setdefault(name, {})
            table[key[-1]] = value
            with contextlib.suppress(msgspec.ValidationError):
                Settings(changed)
                values = changed
    return values


def may_ask_for_ephemeral(text: str) -> bool:
    """True if a line looks like an attempt to turn storing off, however it is misspelt."""
    attempt = r"""^[^#\n]*(?:[=:][ \t]*\W?ephem|lifetime[ \t]*=(?![ \t]*["']?durable))"""
    return bool(re.search(attempt, text, re.MULTILINE | re.IGNORECASE))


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


def _load(text: str) -> tuple[dict[str, Any], list[Problem]]:
    """Parse the TOML without the lines of settings that are not TOML."""
    lines = text.split("\n")
    skipped: list[Problem] = []
    while True:
        try:
            return tomllib.loads("\n".join(lines) + "\n"), skipped
        except RecursionError:
            raise MoorageError("invalid", "line 1: nested too deeply") from None
        except ValueError as error:
            found = re.fullmatch(r"(.*) \(at (?:line (\d+), .*|end of document)\)", str(error))
            said, at = found.groups() if found else (str(error), None)
        number = min(int(at or len(lines)), text.rstrip("\n").count("\n") + 1)
        reason = next((v for k, v in _SYNTAX_REASONS.items() if said.startswith(k)), said.lower())
        if _PASTED_CHARACTER.search(lines[number - 1]):
            reason = "this has a curly quote or a special space; type plain ones in their place"
        key = dict(_keys_by_line(text)).get(number, ())
        skipped.append(Problem(number, Mistake(key, reason)))
        # Without a heading, the settings under it would land in the section before.
        if not at or not re.match(r"\s*\w", lines[number - 1]) or len(skipped) > MAX_SKIPPED_LINES:
            raise MoorageError("invalid", str(skipped[0]))
        lines[number - 1] = ""


def _at(values: Any, key: Key) -> Any:
    for name in key:
        values = values.get(name) if isinstance(values, dict) else None
    return values


def _keys_by_line(text: str) -> Iterator[tuple[int, Key]]:
    """The number and the whole key of each line that is a heading or sets a value."""
    table: Key = ()
    for number, line in enumerate(text.split("\n"), 1):
        if found := _LINE.match(line):
            written = re.findall(_KEY, found["table"] or found["key"])
            names = tuple(name.strip("\"'") for name in written)
            if found["table"]:
                table, names = names, ()
            yield number, (*table, *names)


def _line_of(key: Key, keys: list[tuple[int, Key]]) -> int:
    """The number of the first line that names the longest prefix of a setting's key."""
    best = (0, -1)
    for number, written in keys:
        if (prefix := written[: len(key)]) == key[: len(prefix)]:
            best = max(best, (len(prefix), -number))
    return -best[1]
