"""Agents' command lines: recognizing one, adding to it at a launch, and repeating it. Pure.

A "session" is the id that an agent gives to one of its conversations.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from moorage.agents.shipped import SHIPPED
from moorage.protocol.profile_schema import Profile, Strings

# A session id goes into arguments and paths, so it must not look like a flag or `..`.
SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{7,127}")

_INTERPRETER = re.compile(r"(node|nodejs|bun|deno|[Pp]ython[0-9.]*|ruby|(ba|da|z)?sh)")
_RUNNERS = frozenset({"npx", "bunx", "pnpx", "uvx", "env"})
# A file extension, or the `@version` of a package.
_NAME_SUFFIX = re.compile(r"(\.(exe|[cm]?js|py)|(?<=.)@[^/]*)$")


class AgentCommand(NamedTuple):
    profile: Profile
    program: Strings  # The words up to and including the agent's name, such as `npx gemini`.
    arguments: Strings


class _Flag(NamedTuple):
    name: str
    words: list[str]  # The flag as it was written, and its values.


class _ParsedArguments(NamedTuple):
    flags: list[_Flag]
    operands: list[str]  # The words that belong to no flag.

    @property
    def flag_names(self) -> set[str]:
        return {flag.name for flag in self.flags}


def recognize(profiles: Iterable[Profile], argv: Sequence[str]) -> AgentCommand | None:
    """Match `argv` to a profile. None if it is no known agent, or starts no conversation."""
    words = tuple(argv)
    if words[:2] == ("npm", "exec"):  # The process title of a running npx.
        words = ("npx", *words[2:])
    index = _program_position(words)
    if index is None:
        return None
    bare_name = _NAME_SUFFIX.sub("", words[index])
    names = {words[index], bare_name, bare_name.rpartition("/")[2]}
    for profile in profiles:
        if not names.isdisjoint(profile.commands):
            command = AgentCommand(profile, words[: index + 1], words[index + 1 :])
            return command if _is_interactive(command) else None
    return None


def named_session(command: AgentCommand) -> str | None:
    """The session id that the command's arguments give, if any."""
    profile, parsed = command.profile, _parse(command)
    candidates = [
        flag.words[-1].rpartition("=")[2]
        for flag in parsed.flags
        if flag.name in profile.session_flags
    ]
    if parsed.operands[:1] == list(profile.resume_args[:1]):
        candidates += parsed.operands[1:2]
    return next(filter(SESSION_ID.fullmatch, candidates), None)


def resumes_session(command: AgentCommand) -> bool:
    """True if the command continues an earlier conversation."""
    profile, parsed = command.profile, _parse(command)
    session_flags = parsed.flag_names.intersection(profile.session_flags)
    by_subcommand = bool(parsed.operands) and parsed.operands[:1] == list(profile.resume_args[:1])
    return by_subcommand or bool(session_flags - set(profile.new_args))


def launch_argv(command: AgentCommand, new_session: str) -> Strings:
    """The command with the profile's `launch_args` and `new_args`. The user's own flags win."""
    profile, given = command.profile, _parse(command).flag_names
    additions = _parse(command._replace(arguments=profile.launch_args)).flags
    added = [word for flag in additions if flag.name not in given for word in flag.words]
    if given.isdisjoint(profile.session_flags) and not resumes_session(command):
        added += _with_session(profile.new_args, new_session)
    return (*command.program, *added, *command.arguments)


def launch_environment(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with the profile's `unset_env` and `launch_env` applied.

    A variable that the user has set wins, except that two JSON objects are merged.
    """
    result = {name: value for name, value in env.items() if name not in profile.unset_env}
    for name, template in profile.launch_env.items():
        ours = template.replace("{shipped}", SHIPPED.as_uri())
        result[name] = _merged_json(ours, result[name]) if result.get(name) else ours
    return result


def wake_argv(command: AgentCommand, session: str | None) -> Strings:
    """The command with the same flags and no prompt. It resumes `session`, if one is given."""
    profile, parsed = command.profile, _parse(command)
    dropped = {*profile.once_flags, *profile.session_flags}
    flags = [word for flag in parsed.flags if flag.name not in dropped for word in flag.words]
    operands = parsed.operands if profile.keep_operands else []
    resume_args = _with_session(profile.resume_args, session) if session else []
    return (*command.program, *operands, *resume_args, *flags)


def _program_position(words: Strings) -> int | None:
    """The index of the program's name, after any interpreter or runner and its options."""
    for index, word in enumerate(words):
        name = word.rpartition("/")[2]
        if word in ("-c", "-e", "--eval"):
            return None
        runs_another = name in _RUNNERS or _INTERPRETER.fullmatch(name)
        if not runs_another and not (index and (word.startswith("-") or "=" in word)):
            return index
    return None


def _is_interactive(command: AgentCommand) -> bool:
    parsed = _parse(command)
    return {*parsed.flag_names, *parsed.operands[:1]}.isdisjoint(command.profile.not_interactive)


def _parse(command: AgentCommand) -> _ParsedArguments:
    profile, rest = command.profile, list(command.arguments)
    flags: list[_Flag] = []
    operands: list[str] = []
    while rest:
        word = rest.pop(0)
        if word == "--":
            return _ParsedArguments(flags, operands + rest)
        if not _is_flag(word):
            operands.append(word)
            continue
        name, flag_words = word.partition("=")[0], [word]
        flags.append(_Flag(name, flag_words))
        if name != word or name in profile.switches or not rest:
            continue
        if name in profile.list_flags:
            while rest and not _is_flag(rest[0]) and rest[0] != "--":
                flag_words.append(rest.pop(0))
        elif not _is_flag(rest[0]) and rest[0] != "--":
            # After a flag that the profile does not list, a sentence is taken for the prompt.
            sentence = " " in rest[0] and not rest[0].startswith(("{", "/", "~", "."))
            if name in profile.value_flags or not sentence:
                flag_words.append(rest.pop(0))
    return _ParsedArguments(flags, operands)


def _is_flag(word: str) -> bool:
    return re.match(r"--?\w[\w.-]*(=|\Z)", word) is not None


def _with_session(template: Strings, session: str) -> list[str]:
    return [word.replace("{session}", session) for word in template]


def _merged_json(ours: str, theirs: str) -> str:
    """Add our keys and list items to the user's object. Any other value of theirs is kept."""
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
