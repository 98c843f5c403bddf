"""Runs the demo's instance in a temporary folder until standard input ends, and then removes it.

It is a process of its own, so that it cleans up however `moorage demo` ends. Its one line of output
is the sign-in record, or a failure.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from moorage.client import Client, MoorageError, processes
from moorage.demo import sample, stand_in
from moorage.home import Home
from moorage.protocol.system import OpenWeb
from moorage.protocol.tasks import Task

# Nothing else of the user's environment is passed on, so that none of their own files is touched.
_KEPT_VARIABLES = ("LANG", "LC_ALL", "PATH", "SHELL", "TERM", "TZ", "USER")
_START_STAND_IN = "from moorage.demo.stand_in import main; main()"


def main(port: int) -> None:
    with tempfile.TemporaryDirectory(prefix="moorage-demo-") as name:
        folder = Path(name).resolve()
        kept = {key: os.environ[key] for key in _KEPT_VARIABLES if key in os.environ}
        os.environ.clear()
        os.environ.update(kept, HOME=str(folder), MOORAGE_HOME=str(folder / "state"))
        try:
            print(_start(folder, port).decode(), flush=True)
            sys.stdin.read()
        finally:
            processes.stop(Home.locate(), everything=True)


def _start(folder: Path, port: int) -> bytes:
    try:
        _install_stand_in(folder)
        repository = _make_repository(folder)
        with Client() as client:
            _start_tasks(client, repository)
            return msgspec.json.encode(client.call(OpenWeb(port)))
    except MoorageError as error:
        return msgspec.json.encode(error.to_failure())
    except (OSError, subprocess.CalledProcessError) as error:
        return msgspec.json.encode(MoorageError("failed", f"no demo: {error}").to_failure())


def _install_stand_in(folder: Path) -> None:
    (programs := folder / "bin").mkdir()
    (program := programs / stand_in.NAME).write_text(f"#!{sys.executable} -P\n{_START_STAND_IN}\n")
    program.chmod(0o700)
    os.environ["PATH"] = f"{programs}:{os.environ.get('PATH', os.defpath)}"
    # A login shell may reset the PATH. Zsh also offers a set-up if it finds no file of its own.
    for name in (".profile", ".zshrc", ".config/fish/config.fish"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"export PATH={shlex.quote(os.environ['PATH'])}\n")


def _make_repository(folder: Path) -> Path:
    (folder / ".gitconfig").write_text(
        "[user]\nname = Moorage demo\nemail = demo@example.invalid\n"
    )
    (repository := folder / "demo-shop").mkdir()
    for name, text in sample.FILES.items():
        (repository / name).write_text(text)
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Open the shop"]):
        subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True)
    return repository


def _start_tasks(client: Client, repository: Path) -> None:
    client.set_setting(("agent", stand_in.NAME), stand_in.PROFILE)
    client.set_setting("worktrees.check", f"{shlex.quote(sys.executable)} -B -m unittest")
    client.set_setting("workspace.first_run_note", False)
    client.set_setting("fleet.task_memory_mb", 20)
    client.set_setting(
        "workspace.banner",
        "This is a demo. Its agents are scripted stand-ins, and it is deleted when you end it.",
    )
    branches = {prompt: "-".join(prompt.lower().split()) for prompt in sample.SCRIPTS}
    tasks = [
        Task(prompt, branch, (branches[first],) if (first := sample.WAITS_FOR.get(prompt)) else ())
        for prompt, branch in branches.items()
    ]
    client.queue_tasks(stand_in.NAME, tasks, cwd=repository)


if __name__ == "__main__":
    main(int(sys.argv[1]))
