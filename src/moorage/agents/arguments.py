"""An agent's command line: whose it is, what a launch adds, and what a wake keeps. Pure."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from moorage.agents.shipped import SHIPPED
from moorage.protocol.profile_schema import Profile, Strings

# It becomes an argument and part of a path, so it can be neither a flag nor `..`.
SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{7,127}")

_INTERPRETER = re.compile(r"(node|nodejs|bun|deno|[Pp]ython[0-9.]*|ruby|(ba|da|z)?sh)")
_RUNNERS = frozenset({"npx", "bunx", "pnpx", "uvx", "env"})
_DECORATION = re.compile(r"(\.(exe|[cm]?js|py)|(?<=.)@[^/]*)$")


class Command(NamedTuple):
    """`program` is the words up to and with the agent's own name, such as `npx gemini`."""

    profile: Profile
    program: Strings
    arguments: Strings


def recognize(profiles: Iterable[Profile], argv: Sequence[str]) -> Command | None:
    """None unless this starts a conversation with a known agent."""
    words = tuple(argv)
    if words[:2] == ("npm", "exec"):  # How a running npx names itself.
        words = ("npx", *words[2:])
    at = _program_position(words)
    if at is None:
        return None
    named = _DECORATION.sub("", words[at])
    names = {words[at], named, named.rpartition("/")[2]}
    for profile in profiles:
        if not names.isdisjoint(profile.commands):
            command = Command(profile, words[: at + 1], words[at + 1 :])
            return command if _is_interactive(command) else None
    return None


def named_session(command: Command) -> str | None:
    """The conversation that its arguments name."""
    profile, (flags, operands) = command.profile, _parse(command)
    named = [group[-1].rpartition("=")[2] for name, group in flags if name in profile.session_flags]
    if operands[:1] == list(profile.resume_args[:1]):
        named += operands[1:2]
    return next(filter(SESSION_ID.fullmatch, named), None)


def resumes(command: Command) -> bool:
    """Its arguments go on with an old conversation."""
    profile, (flags, operands) = command.profile, _parse(command)
    choosing = {name for name, _ in flags if name in profile.session_flags}
    by_subcommand = bool(operands) and operands[:1] == list(profile.resume_args[:1])
    return by_subcommand or bool(choosing - set(profile.new_args))


def launched(command: Command, fresh_session: str) -> Strings:
    """The command with the profile's additions. A flag that the user gives is left to them."""
    profile, given = command.profile, {name for name, _ in _parse(command)[0]}
    additions, _ = _parse(command._replace(arguments=profile.launch_args))
    added = [word for name, group in additions if name not in given for word in group]
    if given.isdisjoint(profile.session_flags) and not resumes(command):
        added += _with_session(profile.new_args, fresh_session)
    return (*command.program, *added, *command.arguments)


def launch_environment(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """A variable that the user has set stays theirs; if both are JSON objects, they are merged."""
    result = {name: value for name, value in env.items() if name not in profile.unset_env}
    for name, template in profile.launch_env.items():
        ours = template.replace("{shipped}", SHIPPED.as_uri())
        result[name] = _merged_json(ours, result[name]) if result.get(name) else ours
    return result


def repeated(command: Command, session: str | None) -> Strings:
    """The command with the same flags and no prompt, in that conversation or in a new one."""
    profile, (flags, operands) = command.profile, _parse(command)
    dropped = {*profile.once_flags, *profile.session_flags}
    kept = [word for name, group in flags if name not in dropped for word in group]
    resuming = _with_session(profile.resume_args, session) if session else []
    return (*command.program, *(operands if profile.keep_operands else ()), *resuming, *kept)


def _program_position(words: Strings) -> int | None:
    for at, word in enumerate(words):
        name = word.rpartition("/")[2]
        if word in ("-c", "-e", "--eval"):
            return None
        leads_on = name in _RUNNERS or _INTERPRETER.fullmatch(name)
        if not leads_on and not (at and (word.startswith("-") or "=" in word)):
            return at
    return None


def _is_interactive(command: Command) -> bool:
    flags, operands = _parse(command)
    return {*(name for name, _ in flags), *operands[:1]}.isdisjoint(command.profile.not_interactive)


def _parse(command: Command) -> tuple[list[tuple[str, list[str]]], list[str]]:
    """Each flag's name with all its words, and the words that belong to no flag."""
    profile, rest = command.profile, list(command.arguments)
    flags: list[tuple[str, list[str]]] = []
    operands: list[str] = []
    while rest:
        word = rest.pop(0)
        if word == "--":
            return flags, operands + rest
        if not _is_flag(word):
            operands.append(word)
            continue
        name, group = word.partition("=")[0], [word]
        flags.append((name, group))
        if name != word or name in profile.switches or not rest:
            continue
        if name in profile.list_flags:
            while rest and not _is_flag(rest[0]) and rest[0] != "--":
                group.append(rest.pop(0))
        elif not _is_flag(rest[0]) and rest[0] != "--":
            # After a flag that nobody told us of, a sentence is a prompt and not a value.
            sentence = " " in rest[0] and not rest[0].startswith(("{", "/", "~", "."))
            if name in profile.value_flags or not sentence:
                group.append(rest.pop(0))
    return flags, operands


def _is_flag(word: str) -> bool:
    return re.match(r"--?\w[\w.-]*(=|\Z)", word) is not None


def _with_session(template: Strings, session: str) -> list[str]:
    return [word.replace("{session}", session) for word in template]


def _merged_json(ours: str, theirs: str) -> str:
    try:
        added: Any = json.loads(ours)
        merged: Any = json.loads(theirs)
        for key, value in added.items():
            if isinstance(value, list):
                own = merged.get(key, [])
                merged[key] = own + [item for item in value if item not in own]
            else:
                merged.setdefault(key, value)
    except (ValueError, AttributeError, TypeError, RecursionError):
        return theirs
    return json.dumps(merged)
