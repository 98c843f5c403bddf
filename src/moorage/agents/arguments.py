"""Agents' command lines: recognizing one, adding to it at a launch, and repeating it. Pure.

A "session" is the id that an agent gives to one of its conversations.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from moorage.agents.masking import is_masked
from moorage.agents.shipped import SHIPPED
from moorage.protocol.profile_schema import Profile, Strings

# A session id goes into arguments and paths, so it must not look like a flag or `..`.
SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{7,127}")

_INTERPRETER = re.compile(r"(node|nodejs|bun|deno|[Pp]ython[0-9.]*|ruby|(ba|da|z)?sh)")
_RUNNERS = frozenset({"npx", "bunx", "pnpx", "uvx", "env"})
# A file extension, or the `@version` of a package.
_NAME_SUFFIX = re.compile(r"(\.(exe|[cm]?js|py)|(?<=.)@[^/]*)$")
# A package manager's wrapper keeps the real program under such a name.
_WRAPPED = re.compile(r"^\.(.+?)-(un)?wrapped_*$")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9-]*")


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
    literal: Sequence[str] = ()  # The last operands, which follow `--`.

    @property
    def flag_names(self) -> set[str]:
        return {flag.name for flag in self.flags}


def recognize(profiles: Iterable[Profile], argv: Sequence[str]) -> AgentCommand | None:
    """Match `argv` to a profile. None if it is no known agent, or starts no conversation."""
    words = tuple(argv)
    index = _program_position(words)
    if index is None:
        return None
    bare_name = _NAME_SUFFIX.sub("", words[index])
    names = {words[index], bare_name, _WRAPPED.sub(r"\1", bare_name.rpartition("/")[2])}
    for profile in profiles:
        if not names.isdisjoint(profile.commands):
            command = AgentCommand(profile, words[: index + 1], words[index + 1 :])
            return command if _is_interactive(command) else None
    return None


def is_plain_runner(argv: Sequence[str]) -> bool:
    """True for a shell, an interpreter or npx, which give a child only variables and arguments."""
    name = argv[0].rpartition("/")[2].lstrip("-") if argv else ""
    return name.partition(" ")[0] in {*_RUNNERS, "npm", "fish"} or bool(
        _INTERPRETER.fullmatch(name)
    )


def may_be_subcommand(command: AgentCommand) -> bool:
    """True if the first operand could be a subcommand that the profile does not know.

    Agents hide some subcommands from their help, so a prompt of one word looks just the same.
    """
    profile, parsed = command.profile, _parse(command)
    if not profile.not_interactive or len(parsed.operands) == len(parsed.literal):
        return False
    return bool(_SUBCOMMAND.fullmatch(parsed.operands[0])) and not resumes_session(command)


def flags_in_help(text: str) -> frozenset[str]:
    """The flags that a program's help mentions."""
    return frozenset(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", text))


def flag_names(profile: Profile, words: Strings) -> set[str]:
    """The flags among some of the profile's own arguments, such as its `launch_args`."""
    return _parse(AgentCommand(profile, (), words)).flag_names


def named_session(command: AgentCommand) -> str | None:
    """The session id that the command's arguments give, if any."""
    profile, parsed = command.profile, _parse(command)
    resuming = _parse(command._replace(arguments=profile.resume_args))
    # A flag's value may have text around the id, as in a file name.
    templates = {flag.name: _value_of(flag) for flag in resuming.flags}
    candidates = [
        _session_in(_value_of(flag), templates.get(flag.name, "{session}"))
        for flag in parsed.flags
        if flag.name in profile.session_flags
    ]
    subcommand = resuming.operands[:-1]
    if subcommand and parsed.operands[: len(subcommand)] == subcommand:
        candidates += parsed.operands[len(subcommand) :][:1]
    return next(filter(SESSION_ID.fullmatch, candidates), None)


def resumes_session(command: AgentCommand) -> bool:
    """True if the command continues an earlier conversation."""
    profile, parsed = command.profile, _parse(command)
    session_flags = {*parsed.flag_names, *parsed.operands[:1]}.intersection(profile.session_flags)
    by_subcommand = bool(parsed.operands) and parsed.operands[:1] == list(profile.resume_args[:1])
    return by_subcommand or bool(session_flags - set(profile.new_args))


def launch_argv(
    command: AgentCommand, new_session: str, accepted: Collection[str] | None = None
) -> Strings:
    """The command with the profile's `launch_args` and `new_args`. The user's own flags win.

    If `accepted` is given, only those flags are added.
    """
    profile, given = command.profile, _parse(command).flag_names
    additions = _parse(command._replace(arguments=profile.launch_args)).flags
    added = [
        word
        for flag in additions
        if flag.name not in given and (accepted is None or flag.name in accepted)
        for word in flag.words
    ]
    can_name = accepted is None or flag_names(profile, profile.new_args) <= set(accepted)
    if can_name and given.isdisjoint(profile.session_flags) and not resumes_session(command):
        added += _with_session(profile.new_args, new_session)
    return (*command.program, *added, *command.arguments)


def launch_environment(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with the profile's `unset_env` and `launch_env` applied.

    A variable that the user has set wins, except that two JSON objects are merged.
    """
    result = {name: value for name, value in env.items() if name not in profile.unset_env}
    for name, template in profile.launch_env.items():
        ours = template.replace("{shipped}", SHIPPED.as_uri())
        ours = ours.replace("{shipped_path}", str(SHIPPED)).replace("{python}", sys.executable)
        result[name] = _merged_json(ours, result[name]) if result.get(name) else ours
    return result


def resume_words(profile: Profile, session: str | None) -> list[str]:
    """The arguments that resume `session`, or with none the agent's latest conversation."""
    return _with_session(profile.resume_args, session) if session else list(profile.continue_args)


def wake_argv(
    command: AgentCommand,
    session: str | None,
    is_folder: Callable[[str], bool] | None = None,
    *,
    afresh: bool = False,
) -> Strings:
    """The command with the same flags and no prompt. Unless `afresh`, it has `resume_words`.

    Whatever has a masked secret is left out.
    """
    profile = command.profile
    kept = _repeated_flags(command, is_folder)
    if session is None and not afresh:
        # Such a value is no id, and says where the conversation is, as a file's name does.
        kept += [
            f for f in _parse(command).flags if f.name in profile.session_flags and f.words[1:]
        ]
    flags = [word for flag in kept if not any(map(is_masked, flag.words)) for word in flag.words]
    operands = _parse(command).operands if profile.keep_operands else []
    resume_args = [] if afresh else resume_words(profile, session)
    start = (word for word in (*command.program, *operands) if not is_masked(word))
    return (*start, *resume_args, *flags)


def lost_to_masking(command: AgentCommand) -> list[str]:
    """The names of the flags and assignments that `wake_argv` leaves out for their secrets."""
    names = [word.partition("=")[0] for word in command.program if is_masked(word)]
    return names + [f.name for f in _repeated_flags(command) if any(map(is_masked, f.words))]


def wake_folder(command: AgentCommand, started_in: str, last_in: str) -> str:
    """Where to wake an agent: where it last was, unless its own arguments took it there."""
    parsed = _parse(command)
    if command.profile.keep_operands and parsed.operands:
        return started_in
    values = (word.rpartition("=")[2] for flag in _repeated_flags(command) for word in flag.words)
    moved_by_flag = any(os.path.normpath(f"{started_in}/{value}") == last_in for value in values)
    return started_in if moved_by_flag else last_in


def _repeated_flags(
    command: AgentCommand, is_folder: Callable[[str], bool] | None = None
) -> list[_Flag]:
    dropped = {*command.profile.once_flags, *command.profile.session_flags}
    return [flag for flag in _parse(command, is_folder).flags if flag.name not in dropped]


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


def _parse(
    command: AgentCommand, is_folder: Callable[[str], bool] | None = None
) -> _ParsedArguments:
    profile, rest = command.profile, list(command.arguments)
    flags: list[_Flag] = []
    operands: list[str] = []
    known = {*profile.switches, *profile.value_flags, *profile.list_flags}
    known |= {*profile.session_flags, *profile.not_interactive, *profile.once_flags}
    while rest:
        word = rest.pop(0)
        if word == "--":
            return _ParsedArguments(flags, operands + rest, rest)
        if not _is_flag(word):
            operands.append(word)
            continue
        name = word.partition("=")[0]
        if name not in known and name[:2] in known and name[1] != "-":
            # Short flags run together, as in `-cp`, or one with its value attached.
            name = name[:2]
            if name in profile.switches:
                rest.insert(0, "-" + word[2:])
                word = name
        flag_words = [word]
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
        while is_folder and name in profile.folder_flags and rest and is_folder(rest[0]):
            # Some versions would take a second value for a prompt, so each gets its own flag.
            flags.append(_Flag(name, [name, rest.pop(0)]))
    return _ParsedArguments(flags, operands)


def _is_flag(word: str) -> bool:
    return re.match(r"--?\w[\w.-]*(=|\Z)", word) is not None


def _value_of(flag: _Flag) -> str:
    return flag.words[-1].removeprefix(flag.name).removeprefix("=")


def _session_in(value: str, template: str) -> str:
    before, marker, after = template.partition("{session}")
    fits = marker and value.startswith(before) and value.endswith(after)
    return value.removeprefix(before).removesuffix(after) if fits else ""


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
