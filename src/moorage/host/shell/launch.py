"""How each shell is made to read our script after the user's own files."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

SCRIPTS = Path(__file__).parent
SCRIPT_OF = {
    "bash": SCRIPTS / "moorage.bash",
    "fish": SCRIPTS / "moorage.fish",
    "zsh": SCRIPTS / "zsh/.zshenv",
}

# With any other argument the shell may not be interactive, or reads files of its own choice.
PLAIN_OPTIONS = frozenset({"-l", "-i", "-il", "-li", "--login"})
_BASH_SKIPS = frozenset({"--norc", "--noprofile"})


def integrated(
    argv: Sequence[str], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]] | None:
    """The arguments to start and the variables to add, or None if `argv` is no shell we know.

    Each script removes these variables again, so the shell's children never see them.
    """
    program, *options = argv
    name = Path(program).name
    # If an upgrade has removed our script, the shell would be left with no start-up file at all.
    if name not in SCRIPT_OF or not SCRIPT_OF[name].exists():
        return None
    match name:
        case "bash" if set(options) <= PLAIN_OPTIONS | _BASH_SKIPS and _reads_env(program, env):
            # In POSIX mode bash reads $ENV alone, and still is a login shell if it was told so.
            # It expands that value, which a path must not go through.
            added = {"ENV": "${MOORAGE_SCRIPT}", "MOORAGE_SCRIPT": str(SCRIPT_OF["bash"])}
            added["MOORAGE_OPTIONS"] = " ".join(options)
            return [program, "--posix", *options], added | _saved_variable("ENV", env)
        case "zsh" if PLAIN_OPTIONS.issuperset(options):
            return list(argv), {"ZDOTDIR": str(SCRIPTS / "zsh")} | _saved_variable("ZDOTDIR", env)
        case "fish" if set(options) <= PLAIN_OPTIONS | {"--no-config"}:
            added = {"MOORAGE_SCRIPT": str(SCRIPT_OF["fish"])}
            return [*argv, "--init-command", "source $MOORAGE_SCRIPT"], added
    return None


def without_startup_files(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments and added variables for a login shell that reads none of the user's files."""
    name = Path(argv[0]).name
    options = {"bash": ["--noprofile"], "fish": ["--no-config"]}.get(name, [])
    # With its own -f, zsh would skip our script too.
    return [argv[0], *options, *argv[1:]], {"MOORAGE_NO_RCS": "1"} if name == "zsh" else {}


def _saved_variable(name: str, env: Mapping[str, str]) -> dict[str, str]:
    return {f"MOORAGE_{name}": env[name]} if name in env else {}


def _reads_env(program: str, env: Mapping[str, str]) -> bool:
    # Apple's bash 3.2 ignores $ENV, and would be left in POSIX mode.
    apples = sys.platform == "darwin" and program in ("/bin/bash", "bash")
    return not apples and "POSIXLY_CORRECT" not in env
