"""Decisions about Commands and their runs. Pure."""

import hashlib
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Literal

import msgspec

from moorage.hub.settings import config_file
from moorage.protocol.checkouts import STDIN_VARIABLE
from moorage.protocol.commands import Command, OfferedCommand, RepoFile
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Launch
from moorage.protocol.projects import WorktreeSettings

PROMPT = "{prompt}"
MAX_PROMPT_BYTES = 256 << 10
# Linux's limit on the length of one argument or environment variable.
MAX_ARGUMENT_BYTES = (128 << 10) - 1
MAX_SLUG_CHARS = 32
MAX_SUMMARY_CHARS = 200
# The keys of `[worktrees]` that a repo's file may set. Each is a field of `RepoFile` too.
REPO_KEYS = ("setup", "check", "dev", "teardown")


def parse_repo_file(path: str, content: bytes) -> RepoFile:
    """Parse a repo's file. It has the syntax of the settings, but only those that name programs."""
    try:
        text = decode_text(content)
        settings = config_file.parse(text)
    except MoorageError as error:
        return RepoFile(path=path, error=f"{path}: {error.message}")
    written = tomllib.loads(text)
    others = [name for name in written if name not in ("commands", "worktrees")]
    others += [
        f"worktrees.{name}" for name in written.get("worktrees", ()) if name not in REPO_KEYS
    ]
    if others:
        allowed = ", ".join(f"worktrees.{name}" for name in REPO_KEYS)
        cause = f"a repo cannot set {others[0]}, only [commands.NAME], {allowed}"
        return RepoFile(path=path, error=f"{path}: {cause}")
    commands, worktrees = settings.tables(Command), settings.section(WorktreeSettings)
    scripts = {name: getattr(worktrees, name) for name in REPO_KEYS}
    # A file with only Commands and a set-up has the digest under which earlier releases trusted it.
    later = [{name: script} for name, script in scripts.items() if script and name != "setup"]
    content = msgspec.json.encode([commands, worktrees.setup, *later], order="sorted")
    digest = hashlib.sha256(content).hexdigest()
    return RepoFile(path=path, digest=digest, commands=commands, **scripts)


def offered(
    own: Mapping[str, Command], repo_file: RepoFile | None, agents: Mapping[str, Command]
) -> list[OfferedCommand]:
    """Merge the Commands from all sources. The user's own take precedence.

    A repo's Command overrides an agent's of the same name only once the repo's file is trusted.
    """
    trusted = bool(repo_file and repo_file.trusted)
    supplied = repo_file.commands if repo_file else {}
    sources: list[tuple[Literal["settings", "repo", "agent"], bool, Mapping[str, Command]]] = [
        ("settings", True, own),
        ("repo", True, supplied if trusted else {}),
        ("agent", True, agents),
        ("repo", False, supplied),
    ]
    found: dict[str, OfferedCommand] = {}
    for source, may_run, commands in sources:
        for name, command in commands.items():
            entry = OfferedCommand(name=name, source=source, trusted=may_run, command=command)
            found.setdefault(name, entry)
    return list(found.values())


def check_runnable(name: str, command: Command, prompt: str) -> None:
    """Raise if the Command is malformed, or cannot be given this prompt."""
    if not command.argv:
        raise MoorageError("invalid", f"the Command {name} has no argv; give it one")
    if PROMPT in command.argv[0]:
        raise MoorageError("invalid", f"the Command {name} would run the prompt as a program")
    if len(prompt.encode()) > MAX_PROMPT_BYTES:
        raise MoorageError("limit", f"a prompt may have {MAX_PROMPT_BYTES:,} bytes at most")
    if not prompt or command.deliver in ("stdin", "type"):
        return
    places = [part for part in (*command.argv, *command.env.values()) if PROMPT in part]
    if not places:
        raise MoorageError(
            "invalid", f"the Command {name} takes no prompt; put {PROMPT} in its argv"
        )
    if command.deliver == "argument" and (
        "\0" in prompt
        or any(len(p.replace(PROMPT, prompt).encode()) > MAX_ARGUMENT_BYTES for p in places)
    ):
        raise MoorageError(
            "limit",
            "an argument cannot hold a NUL or more than 128 KiB; "
            f'give {name} deliver = "file", "stdin" or "type"',
        )


def launch_of(command: Command, prompt: str, prompt_file: str | None, cwd: str) -> Launch:
    """Fill in a Command's placeholders. The prompt's own text is never read as a placeholder."""
    value = {"argument": prompt, "file": prompt_file}.get(command.deliver) or ""
    if value:
        argv = tuple(part.replace(PROMPT, value) for part in command.argv)
    else:
        argv = command.argv_without_prompt or tuple(p for p in command.argv if PROMPT not in p)
    env = {name: text.replace(PROMPT, value) for name, text in command.env.items()}
    if prompt_file and command.deliver == "stdin":
        env[STDIN_VARIABLE] = prompt_file
    return Launch(argv=argv, cwd=cwd, env=env)


def folder_of(command: Command, root: str, started_in: str) -> str:
    """The folder in which a Command runs. `started_in` is relative to the worktree's `root`."""
    if command.cwd.startswith("~"):
        return command.cwd
    return str(PurePosixPath(root, command.cwd or started_in))


def slug(text: str, fallback: str) -> str:
    """A branch name made from the first words of a prompt."""
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode()
    joined = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
    if len(joined) > MAX_SLUG_CHARS:
        joined = joined[: MAX_SLUG_CHARS + 1].rsplit("-", 1)[0][:MAX_SLUG_CHARS]
    return joined or fallback


def summary(prompt: str) -> str:
    """The prompt as one short line."""
    line = " ".join(prompt.split())
    return line if len(line) <= MAX_SUMMARY_CHARS else line[: MAX_SUMMARY_CHARS - 1] + "…"
