"""Runs git in one of two modes.

`read_git` is for work that the user did not ask for, so it must be safe in an untrusted repository.
`change_git` is for changes that the user asked for, and behaves like the user's own git.
"""

import hashlib
import os
from collections.abc import Container, Mapping
from pathlib import Path
from typing import NamedTuple

from moorage.host.programs import (
    DEFAULT_LIMIT_BYTES,
    DEFAULT_TIMEOUT_SECONDS,
    ProgramOutput,
    run_program,
)
from moorage.protocol.errors import MoorageError

# Generous, because hooks and checkouts of large repositories can be slow.
CHANGE_TIMEOUT_SECONDS = 600.0

# The author of Moorage's internal commits, which must work where `user.name` is not set.
MOORAGE_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Moorage"), ("EMAIL", "moorage@localhost"))
}

# The `RepoPrograms.digest` of each repository whose filters the user trusts. The hub supplies them.
trusted_filter_digests: set[str] = set()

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
# Looking inside a submodule would run git under the submodule's own configuration.
_NO_SUBMODULES = "--ignore-submodules=dirty"
_DIFF_FLAGS = ("--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", _NO_SUBMODULES)
_READING_FLAGS: dict[str, tuple[str, ...]] = {
    "status": (_NO_SUBMODULES,),
    **dict.fromkeys(("diff", "diff-files", "diff-index", "diff-tree", "log", "show"), _DIFF_FLAGS),
}
# Subcommands that read no worktree file and write no index, so they run no filter or hook.
_RUNS_NO_PROGRAMS = frozenset({
    "cat-file", "check-ignore", "check-ref-format", "commit-tree", "config", "diff-tree",
    "for-each-ref", "log", "ls-tree", "merge-base", "mktree", "remote", "rev-list", "rev-parse",
    "symbolic-ref", "worktree", "check-attr", "merge-file", "pack-objects", "unpack-objects",
})  # fmt: skip


async def read_git(
    folder: str | Path,
    *args: str,
    ok: Container[int] = (0,),
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    limit: int = DEFAULT_LIMIT_BYTES,
    allow_truncation: bool = False,
    programs: "RepoPrograms | None" = None,
) -> ProgramOutput:
    """Run git without optional locks, and without the repository's untrusted programs.

    `args` starts with the subcommand. An exit status outside `ok` raises. So does output over
    `limit`, unless `allow_truncation` is set. Outside a repository the error is `not_found`.
    A caller that has just read the repository's `programs` passes them, to save a process.
    """
    config = dict(_READING_CONFIG)
    if args[0] not in _RUNS_NO_PROGRAMS:
        config |= _config_without(programs or await repo_programs(folder))
    reading = _READING_ENV | {"GIT_CONFIG_COUNT": str(len(config))} | dict(env or {})
    for number, (key, value) in enumerate(config.items()):
        reading |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    argv = ["git", args[0], *_READING_FLAGS.get(args[0], ()), *args[1:]]
    output = await run_program(argv, folder, stdin=stdin, env=reading, timeout=timeout, limit=limit)
    if output.truncated and not allow_truncation:
        raise MoorageError("limit", f"git {args[0]} printed over {limit:,} bytes in {folder}")
    return _checked(output, folder, args[0], ok)


async def change_git(
    folder: str | Path,
    *args: str,
    ok: Container[int] = (0,),
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
) -> ProgramOutput:
    """Run git as the user would, with the repository's hooks, filters and signing."""
    output = await run_program(
        ["git", *args], folder, stdin=stdin, env=env, timeout=CHANGE_TIMEOUT_SECONDS
    )
    if output.truncated:
        raise MoorageError("limit", f"git {args[0]} printed too much in {folder}, and was stopped")
    return _checked(output, folder, args[0], ok)


class RepoPrograms(NamedTuple):
    """The programs that git's configuration names in a repository."""

    hooks: set[str]
    # The repository's own settings for filters, such as `filter.lfs.clean`. Not the user's.
    filters: dict[str, str]
    # Identifies this repository with these filters. Empty if it has none.
    digest: str

    @property
    def blocked_filters(self) -> set[str]:
        if self.digest in trusted_filter_digests:
            return set()
        tables = ("filter.lfs." if key.startswith("lfs.") else key for key in self.filters)
        return {table.partition(".")[2].rpartition(".")[0] for table in tables}


async def repo_programs(folder: str | Path) -> RepoPrograms:
    pattern = r"^(filter|hook|lfs\.extension)\..*\."
    listing = ("config", "-z", "--show-scope", "--get-regexp", pattern)
    fields = [os.fsdecode(field) for field in (await read_git(folder, *listing, ok=(0, 1))).fields]
    hooks, filters, users = set(), {}, {}
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, _, value = setting.partition("\n")
        if key.startswith("hook."):
            hooks.add(key.rpartition(".")[0])
        elif scope in ("system", "global"):
            users[key] = value
        elif (
            key in filters or users.get(key) != value
        ):  # Repeating the user's setting adds nothing.
            filters[key] = value
    if not filters:
        return RepoPrograms(hooks, filters, "")
    repo = await read_git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
    identity = repo.stdout + ascii(sorted(filters.items())).encode()
    return RepoPrograms(hooks, filters, hashlib.sha256(identity).hexdigest())


async def blocked_filters(folder: str | Path) -> set[str]:
    """The names of the filters that `read_git` does not run here."""
    return (await repo_programs(folder)).blocked_filters


def _config_without(programs: RepoPrograms) -> dict[str, str]:
    """Settings that turn off hooks, and the repository's own filters unless they are trusted."""
    config = {f"{hook}.enabled": "false" for hook in programs.hooks}
    for name in programs.blocked_filters:
        config |= {f"filter.{name}.{step}": "" for step in ("clean", "smudge", "process")}
        config[f"filter.{name}.required"] = "false"
    return config


def _checked(
    output: ProgramOutput, folder: str | Path, subcommand: str, ok: Container[int]
) -> ProgramOutput:
    if output.code in ok:
        return output
    if b"not a git repository" in output.stderr.lower():
        raise MoorageError("not_found", f"{folder} is not in a git repository")
    raise MoorageError("failed", f"git {subcommand} failed: {output.error_summary}")
