"""How each shell is made to read our script after the user's own files. Pure."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

SCRIPTS = Path(__file__).parent

# With any other argument the shell may not be interactive, or reads files of its own choice.
_PLAIN = frozenset({"-l", "-i", "-il", "-li", "--login"})
_BASH_SKIPS = frozenset({"--norc", "--noprofile"})


def integrated(
    argv: Sequence[str], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]] | None:
    """The arguments to start and the variables to add, or None if `argv` is no shell we know.

    Each script removes these variables again, so the shell's children never see them.
    """
    program, *options = argv
    match Path(program).name:
        case "bash" if set(options) <= _PLAIN | _BASH_SKIPS and _reads_env(program, env):
            # In POSIX mode bash reads $ENV alone, and still is a login shell if it was told so.
            # It expands that value, which a path must not go through.
            added = {"ENV": "${MOORAGE_SCRIPT}", "MOORAGE_SCRIPT": str(SCRIPTS / "moorage.bash")}
            added["MOORAGE_OPTIONS"] = " ".join(options)
            return [program, "--posix", *options], added | _saved_variable("ENV", env)
        case "zsh" if _PLAIN.issuperset(options):
            return list(argv), {"ZDOTDIR": str(SCRIPTS / "zsh")} | _saved_variable("ZDOTDIR", env)
        case "fish" if _PLAIN.issuperset(options):
            added = {"MOORAGE_SCRIPT": str(SCRIPTS / "moorage.fish")}
            return [*argv, "--init-command", "source $MOORAGE_SCRIPT"], added
    return None


def _saved_variable(name: str, env: Mapping[str, str]) -> dict[str, str]:
    return {f"MOORAGE_{name}": env[name]} if name in env else {}


def _reads_env(program: str, env: Mapping[str, str]) -> bool:
    # Apple's bash 3.2 ignores $ENV, and would be left in POSIX mode.
    apples = sys.platform == "darwin" and program in ("/bin/bash", "bash")
    return not apples and "POSIXLY_CORRECT" not in env
