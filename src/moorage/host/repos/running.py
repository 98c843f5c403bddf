"""Git in two modes: looking at a repository unasked, and changing one because the user asked."""

import os
from collections.abc import Container, Mapping
from pathlib import Path

from moorage.host.repos.process import (
    DEFAULT_LIMIT_BYTES,
    DEFAULT_TIMEOUT_SECONDS,
    Output,
    run_program,
)
from moorage.protocol.errors import MoorageError

# Hooks and checkouts of large repositories take their time.
CHANGE_TIMEOUT_SECONDS = 600.0

_READING_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_READING_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
    "status.submoduleSummary": "false",
    "submodule.recurse": "false",
}
# Looking inside a submodule would run git under that one's configuration.
_NO_SUBMODULES = "--ignore-submodules=dirty"
_DIFF_FLAGS = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", _NO_SUBMODULES)
_READING_FLAGS: dict[str, tuple[str, ...]] = {
    "status": (_NO_SUBMODULES,),
    **dict.fromkeys(("diff", "diff-files", "diff-index", "diff-tree", "log", "show"), _DIFF_FLAGS),
}
# These read no file of the worktree and write no index, so no filter or hook can run.
_INERT = frozenset({
    "cat-file", "check-ignore", "check-ref-format", "commit-tree", "config", "diff-tree",
    "for-each-ref", "log", "ls-tree", "merge-base", "mktree", "remote", "rev-list", "rev-parse",
    "symbolic-ref", "worktree",
})  # fmt: skip


async def read_git(
    folder: str | Path,
    *args: str,
    ok: Container[int] = (0,),
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    limit: int = DEFAULT_LIMIT_BYTES,
    cut: bool = False,
) -> Output:
    """Take no optional lock, and run no program that the repository's configuration names.

    `args` starts with the subcommand. A status outside `ok` raises, and so does output over
    `limit` unless `cut` allows it. Outside a repository the error's code is `not_found`.
    """
    config = _READING_CONFIG | ({} if args[0] in _INERT else await _disarming(folder))
    reading = _READING_ENV | {"GIT_CONFIG_COUNT": str(len(config))} | dict(env or {})
    for number, (key, value) in enumerate(config.items()):
        reading |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    argv = ["git", args[0], *_READING_FLAGS.get(args[0], ()), *args[1:]]
    output = await run_program(argv, folder, stdin=stdin, env=reading, timeout=timeout, limit=limit)
    if output.cut and not cut:
        raise MoorageError("limit", f"git {args[0]} printed over {limit:,} bytes in {folder}")
    return _checked(output, folder, args[0], ok)


async def change_git(
    folder: str | Path, *args: str, ok: Container[int] = (0,), stdin: bytes | None = None
) -> Output:
    """As if the user had typed it: with the repository's hooks, filters and signing."""
    output = await run_program(["git", *args], folder, stdin=stdin, timeout=CHANGE_TIMEOUT_SECONDS)
    if output.cut:
        raise MoorageError("limit", f"git {args[0]} printed too much in {folder}, and was stopped")
    return _checked(output, folder, args[0], ok)


async def _disarming(folder: str | Path) -> dict[str, str]:
    """Settings that turn off the repository's own filters and hooks. The user's filters stay."""
    pattern = r"^(filter|hook|lfs\.extension)\..*\."
    listing = ("config", "-z", "--show-scope", "--name-only", "--get-regexp", pattern)
    fields = [os.fsdecode(field) for field in (await read_git(folder, *listing, ok=(0, 1))).fields]
    config: dict[str, str] = {}
    for scope, key in zip(fields[::2], fields[1::2], strict=True):
        table = "filter.lfs" if key.startswith("lfs.") else key.rpartition(".")[0]
        if table.startswith("hook."):
            config[f"{table}.enabled"] = "false"
        elif scope not in ("system", "global"):
            config |= {f"{table}.{name}": "" for name in ("clean", "smudge", "process")}
            config[f"{table}.required"] = "false"
    return config


def _checked(output: Output, folder: str | Path, verb: str, ok: Container[int]) -> Output:
    if output.code in ok:
        return output
    if b"not a git repository" in output.stderr.lower():
        raise MoorageError("not_found", f"{folder} is not in a git repository")
    raise MoorageError("failed", f"git {verb} failed: {output.complaint}")
