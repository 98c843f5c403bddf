"""Shell integration and a wake, in shells whose start-up files or commands get in the way."""

import shutil

import pytest

from moorage.host.shell import launch
from tests.core.test_environment import write_rc
from tests.support.fake_agent import FakeAgent

MINE = "mine() { :; }\n"
OMZ = 'omz() { exec -l "${ZSH_ARGZERO#-}"; }'
# Starship moves the prompt command into a variable of its own, and runs it from there.
STARSHIP = """THEIRS=$PROMPT_COMMAND; theme() { local s=$?; eval "$THEIRS"; PS1="$s> "; }
PROMPT_COMMAND=theme; trap : DEBUG"""


@pytest.fixture(scope="module")
def m(shared_moorage):
    return shared_moorage


@pytest.fixture(scope="module")
def agent(m):
    return FakeAgent(m)


def start(m, shell, rc):
    for each in ("bash", "zsh", "fish"):
        path = f"export PATH={m.path}\n" * (each == "bash")
        write_rc(m.user_home, each, path + rc * (each == shell))
    m.set("terminal.shell", shutil.which(shell))
    return m.new()


def test_a_shell_starts_untouched_if_an_upgrade_removed_our_script(monkeypatch, tmp_path):
    assert launch.integrated(["zsh", "-l"], {})
    monkeypatch.setitem(launch.SCRIPT_OF, "zsh", tmp_path / "gone")
    assert launch.integrated(["zsh", "-l"], {}) is None


def check_exec(m, terminal):
    assert m.run("exec", terminal, "--", "sh", "-c", "echo ran; exit 3", status=3).stdout == "ran\n"


@pytest.mark.parametrize(
    ("shell", "rc", "typed"),
    [
        ("zsh", MINE + "precmd_functions=(mine); preexec_functions=()", "source ~/.zshrc"),
        ("zsh", OMZ, "omz reload"),
        ("zsh", "", "exec bash"),
        ("bash", "", "exec bash"),
        ("bash", "", "exec zsh"),
        ("bash", MINE, "PROMPT_COMMAND=(mine)"),
        ("bash", STARSHIP, "PROMPT_COMMAND=theme"),
        ("bash", "exec fish", "exec fish"),
    ],
)
def test_exec_works_whatever_replaces_the_hooks_or_the_shell(m, shell, rc, typed):
    terminal = start(m, shell, rc)
    check_exec(m, terminal)
    for _ in range(2):
        m.run("exec", terminal, typed)
        check_exec(m, terminal)
    m.close(terminal)


@pytest.mark.parametrize(
    ("shell", "rc"),
    [
        ("bash", "read -t 0.3 -p 'Update? ' answer"),
        ("bash", "exec fish"),
        ("bash", "readonly PROMPT_COMMAND=:"),
        ("bash", "exec tmux -S ~/tmux"),
        ("zsh", "read -t 0.3 answer; precmd_functions=()"),
        ("zsh", "exec tmux -S ~/tmux"),
        ("fish", "status is-interactive; and exec tmux -S ~/tmux"),
    ],
)
def test_no_start_up_file_swallows_a_wake(m, agent, shell, rc):
    terminal = start(m, shell, "")
    m.wait_fact(terminal, "prompt", mark="prompt")
    m.send(terminal, "fake-agent\r")
    agent.until(terminal, "idle")
    agent.turn(terminal)
    session = agent.session(terminal)
    m.sleep(terminal)
    write_rc(m.user_home, shell, f"export PATH={m.path}\n{rc}")
    m.wake(terminal)
    agent.until(terminal, "idle")
    assert session in m.until(terminal, lambda t: t.foreground and t.agent).foreground.argv
    m.close(terminal)
