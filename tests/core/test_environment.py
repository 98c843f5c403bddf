"""What Moorage starts gets the environment of a new login shell, not that of its first start."""

import asyncio
import shutil
import subprocess

import pytest

from moorage.host.environment import base_environment
from moorage.host.shell.login import read_login
from moorage.protocol.commands import ListCommands
from tests.support.instance import wait_until
from tests.support.repo import Repo

RC = {"bash": ".bash_profile", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


def write_rc(home, shell, text):
    (path := home / RC[shell]).parent.mkdir(parents=True, exist_ok=True)
    (home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    (home / ".zshenv").write_text("skip_global_compinit=1\n")
    path.write_text(text + "\n")


def variables(moorage, terminal=None):
    """The environment of a new command from the page, or of what a shell runs."""
    if terminal is None:
        moorage.wait_exit(moorage.new("sh", "-c", "env >~/variables"))
    else:
        moorage.run("exec", terminal, "env >~/variables")
    lines = (moorage.user_home / "variables").read_text().splitlines()
    return dict(line.partition("=")[::2] for line in lines)


@pytest.mark.parametrize(
    ("shell", "then", "taken_over"),
    [
        ("bash", "echo noise; echo more >&2; read -p 'Update? ' answer; exec >/dev/null", False),
        ("bash", "sleep 2 &", False),
        ("bash", "exec fish", False),
        ("bash", '[ -n "$TMUX" ] || exec tmux -S ~/tmux', True),
        ("bash", "tmux -S ~/tmux attach; exit", True),
        ("zsh", "echo noise; read answer; exec 7>/dev/null; echo open >&7 || exit", False),
        ("zsh", "exec fish", False),
        ("zsh", '[ -n "$TMUX" ] || exec tmux -S ~/tmux', True),
        ("fish", "echo noise; read answer", False),
        ("fish", "status is-interactive; and exec tmux -S ~/tmux", True),
    ],
)
def test_start_up_files_cannot_hide_the_environment(stopped_moorage, shell, then, taken_over):
    write_rc(stopped_moorage.user_home, shell, f"export MINE='a=\nb'\n{then}")
    base = base_environment(stopped_moorage.env)
    login = asyncio.run(read_login(shutil.which(shell), base, 30))
    assert (login.env["MINE"], login.taken_over, login.problem) == ("a=\nb", taken_over, None)


def test_a_start_up_file_that_hangs_is_given_up_and_named(moorage):
    write_rc(moorage.user_home, "bash", "export EARLY=1; [[ $- != *i* ]] || sleep 600")
    moorage.set("environment.timeout_seconds", 1)
    assert variables(moorage)["EARLY"] == "1"
    moorage.watch("hosts", lambda hosts: "more than 1 s" in str(hosts["local"].warnings))


def test_the_first_start_leaves_no_trace_and_the_start_up_files_count(stopped_moorage):
    moorage, home = stopped_moorage, stopped_moorage.user_home
    first = {"NO_COLOR": "1", "CI": "true", "GIT_EDITOR": "true", "PAGER": "cat", "NVM_BIN": "/old"}
    first |= {"ITERM_SESSION_ID": "w0t0p0", "LC_TERMINAL": "iTerm2"}
    moorage.env |= {"SHELL": shutil.which("zsh"), "MOORAGE_PASS_ENV": "TEST_INSTANCE"}
    write_rc(home, "zsh", "export HTTPS_PROXY=http://proxy.invalid; PATH=~/node:$PATH")
    moorage.run("ls", env=first)
    for found in (variables(moorage), variables(moorage, moorage.new())):
        assert not first.keys() & found.keys()
        assert found["HTTPS_PROXY"] == "http://proxy.invalid"
        assert found["PATH"].split(":").count(str(home / "node")) == 1
        assert str(moorage.bin) not in found["PATH"]

    callers = moorage.run("new", env={"CI": "1", "PATH": found["PATH"]}).stdout.strip()
    assert variables(moorage, callers).items() >= {"CI": "1", "PATH": found["PATH"]}.items()

    (home / "newer").mkdir()
    (home / "newer/claude").symlink_to("/bin/true")
    assert "claude" not in [command.name for command in moorage.call(ListCommands()).commands]
    write_rc(home, "zsh", "PATH=~/newer:$PATH")
    assert "claude" in [command.name for command in moorage.call(ListCommands()).commands]
    assert "HTTPS_PROXY" not in variables(moorage)


def test_the_ssh_agent_is_that_of_the_latest_up(stopped_moorage):
    moorage = stopped_moorage
    dead, live, key = (moorage.folder / name for name in ("dead", "live", "key"))
    old = {"SSH_AUTH_SOCK": str(dead), "DISPLAY": ":7"}
    sleeper = moorage.run("new", env=old).stdout.strip()
    moorage.sleep(sleeper)

    new = {"SSH_AUTH_SOCK": str(live)}
    with subprocess.Popen(["ssh-agent", "-D", "-a", live], env=moorage.env) as agent:
        try:
            wait_until(live.exists)
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
            subprocess.run(["ssh-add", "-q", key], env=moorage.env | new, check=True)
            key.unlink()
            moorage.run("up", "--no-open", "--port", "0", env=new)
            moorage.restart()
            moorage.wake(sleeper)
            assert variables(moorage, sleeper)["SSH_AUTH_SOCK"] == str(live)
            for found in (variables(moorage), variables(moorage, moorage.new())):
                assert (found["SSH_AUTH_SOCK"], found.get("DISPLAY")) == (str(live), None)

            repo = Repo.create(moorage)
            repo.git("config", "gpg.format", "ssh")
            repo.git("config", "user.signingkey", f"{key}.pub")
            repo.git("config", "commit.gpgsign", "true")
            moorage.run("worktree", "new", "signed", cwd=repo.path)
            worktree = repo.path.with_name(f"{repo.path.name}.worktrees") / "signed"
            (worktree / "new.txt").write_text("new\n")
            moorage.run("worktree", "keep", "signed", "--message", "Signed", cwd=repo.path)
            assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", "main")
        finally:
            agent.kill()
    stored = (path.read_bytes() for path in moorage.home.data.rglob("*.json"))
    assert not any(bytes(live) in content for content in stored)
