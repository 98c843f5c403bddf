"""Adds the choice of a model and a permission mode to a Command, from its agent's profile. Pure."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from moorage.agents.arguments import recognize
from moorage.protocol.commands import Command, OfferedCommand
from moorage.protocol.errors import MoorageError
from moorage.protocol.profile_schema import Profile, Strings

_MODEL = re.compile(r"\w[\w.:/@+\[\]-]{0,199}")


class _Options(NamedTuple):
    program: Strings = ()
    model_args: Strings = ()
    models: Strings = ()
    modes: dict[str, Strings] = {}


def _options_of(command: Command, profiles: Iterable[Profile]) -> _Options:
    """What the Command sets itself cannot be chosen, since agents refuse a flag given twice."""
    if (agent := recognize(profiles, command.argv)) is None:
        return _Options()
    given = _flags(agent.arguments)
    profile = agent.profile
    model_args = () if given & _flags(profile.model_args) else profile.model_args
    modes = profile.permission_modes
    if any(given & _flags(words) for words in modes.values()):
        modes = {}
    return _Options(agent.program, model_args, profile.models if model_args else (), modes)


def _flags(words: Strings) -> set[str]:
    return {word.partition("=")[0] for word in words if word.startswith("-")} - {"--"}


def described(offered: OfferedCommand, profiles: Iterable[Profile]) -> OfferedCommand:
    options = _options_of(offered.command, profiles)
    return replace(
        offered,
        takes_model=bool(options.model_args),
        models=options.models,
        permission_modes=tuple(options.modes),
    )


def with_choices(
    name: str, command: Command, profiles: Iterable[Profile], model: str | None, mode: str | None
) -> Command:
    """Raises if the Command cannot be given this model or this permission mode."""
    options, added = _options_of(command, profiles), list[str]()
    if model:
        if not options.model_args:
            raise MoorageError("invalid", f"a model cannot be chosen for {name}; leave it out")
        if not _MODEL.fullmatch(model):
            raise MoorageError("invalid", f"{model[:80]!r} cannot be a model's name")
        added += (word.replace("{model}", model) for word in options.model_args)
    if mode:
        if mode not in options.modes:
            known = f"it has {', '.join(options.modes)}" if options.modes else "leave it out"
            raise MoorageError("invalid", f"{name} has no permission mode {mode[:80]!r}; {known}")
        added += options.modes[mode]

    def extended(argv: Strings) -> Strings:
        count = len(options.program)
        return (*argv[:count], *added, *argv[count:]) if argv[:count] == options.program else argv

    without_prompt = extended(command.argv_without_prompt)
    return replace(command, argv=extended(command.argv), argv_without_prompt=without_prompt)
