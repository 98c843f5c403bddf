"""The integration in real bash, zsh and fish, each with start-up files of a user's own."""

import pytest

from moorage.host.shell import integrated, set_wrappers

SHELLS = ["bash", "zsh", "fish"]
SH_RC = "alias short='agent --aliased'\nown() { echo own function; }\n"
FILES = {
    ".bash_profile": "ORDER=profile; PATH=$HOME/bin:$PATH; . ~/.bashrc",
    ".profile": 'ORDER="$ORDER never"',
    ".bash_logout": "touch ~/logged-out",
    ".bashrc": SH_RC + """set -u; declare ORDER="${ORDER-} rc"; PROMPT_COMMAND='PS1="[$?] "'""",
    ".zshenv": "ORDER=env; skip_global_compinit=1; ZDOTDIR=~/zsh",
    "zsh/.zprofile": 'ORDER="$ORDER profile"; PATH=$HOME/bin:$PATH',
    "zsh/.zshrc": SH_RC + """set -u -o ksharrays; ORDER+=" rc"; precmd() { PS1="[$?] " }""",
    "zsh/.zlogin": 'ORDER="$ORDER login"',
    ".config/fish/conf.d/first.fish": "set -g ORDER conf",
    ".config/fish/config.fish": "set -a ORDER config; set -p PATH ~/bin; set fish_greeting\n"
    "alias short 'agent --aliased'; function own; echo own function; end\n"
    "function fish_prompt; printf '[%s] ' $status; end",
    "bin/agent": '#!/bin/sh\necho "agent got: $* ${EXTRA-}."',
    "bin/own": "#!/bin/sh\necho own program",
}


@pytest.fixture(scope="module")
def m(shared_moorage):
    for name, text in FILES.items():
        path = shared_moorage.user_home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        path.chmod(0o700)
    return shared_moorage


def start(m, shell, **env):
    terminal = m.shell_of(shell, env=env)
    m.wait_text(terminal, r"^\[0\]")
    return terminal


def enter(m, terminal, line):
    m.send(terminal, line + "\r")
    done = m.until(terminal, lambda t: (c := t.last_command) and c.text == line and c.finished_at)
    return done.last_command


@pytest.mark.parametrize(
    ("shell", "order"),
    [("bash", "profile rc"), ("zsh", "env profile rc login"), ("fish", "conf config")],
)
def test_the_users_files_prompt_and_hooks_work_as_before(m, shell, order):
    terminal = start(m, shell, MOORAGE_BIN="/ours")
    enter(m, terminal, 'echo "order: $ORDER."')
    m.wait_text(terminal, rf"^order: {order}\.$")
    assert enter(m, terminal, "sh -c 'exit 7'; sh -c 'exit 9' # 100% é").exit_code == 9
    m.wait_text(terminal, r"^\[9\] ?$")
    enter(m, terminal, "env > ~/env")
    names = {line.partition("=")[0] for line in (m.user_home / "env").read_text().splitlines()}
    ours = {name for name in names if name.startswith("MOORAGE") or name in ("ENV", "PS0")}
    assert ours == {"MOORAGE_BIN", "MOORAGE_HOME", "MOORAGE_TERMINAL"}
    assert "PATH=/ours:" in (m.user_home / "env").read_text()
    assert "moorage" not in m.read(terminal, history=True).lower()
    assert {name: (m.user_home / name).read_text()[:-1] for name in FILES} == FILES


def test_zsh_sees_only_the_users_own_zdotdir(m):
    terminal = start(m, "zsh")
    enter(m, terminal, """[[ $ZDOTDIR == ~/zsh ]] && sh -c 'echo "inherited: $ZDOTDIR."'""")
    m.wait_text(terminal, r"^inherited: \.$")


@pytest.mark.parametrize("shell", SHELLS)
def test_a_killed_program_leaves_no_mouse_or_key_reports_on(m, shell):
    terminal = start(m, shell)
    enter(m, terminal, r"""sh -c 'printf "\033[?1003;1004h\033[>1u"; kill -9 $$'""")
    ask = r"""printf "\033[?1003\$p\033[?1004\$p\033[?u\033[5n"; read -rd n got"""
    enter(m, terminal, f"""bash -c 'stty -echo; {ask}; stty echo; echo "${{got//[^!-~]}}"'""")
    m.wait_text(terminal, r"^\[\?1003;2\$y\[\?1004;2\$y\[\?0u")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_folder_is_reported_under_the_name_that_was_typed(m, shell, tmp_path):
    (tmp_path / "real").mkdir()
    link = tmp_path / "a; 100%41 é"
    link.symlink_to("real")
    terminal = start(m, shell)
    m.send(terminal, f"cd '{link}'\r")
    m.until(terminal, lambda t: t.cwd == str(link))


@pytest.mark.parametrize("shell", SHELLS)
def test_wrappers_add_to_typed_commands_in_running_shells(m, shell):
    set_wrappers(m.home, {})
    terminal = start(m, shell)
    wrapper = ["env", "EXTRA=it's", "agent", "--added"]
    set_wrappers(m.home, {"agent": wrapper, "own": wrapper, "absent": wrapper})
    enter(m, terminal, "true")
    enter(m, terminal, "short 'a  b'; own")
    m.wait_text(terminal, r"^agent got: --added --aliased a  b it's\.\nown function$")
    assert enter(m, terminal, "absent").exit_code == 127
    set_wrappers(m.home, {})
    enter(m, terminal, "agent bare")
    m.wait_text(terminal, r"^agent got: bare \.$")


def test_bash_is_a_plain_login_shell_that_keeps_its_marks_and_its_secrets(m):
    terminal = start(m, "bash")
    enter(m, terminal, "shopt -q login_shell && ! shopt -qo posix && echo ${HISTFILE##*/}")
    m.wait_text(terminal, r"^\.bash_history$")
    enter(m, terminal, "source ~/.bashrc; HISTCONTROL=ignorespace")
    m.send(terminal, " (exit 3) # secret\r")
    hidden = m.until(terminal, lambda t: t.last_command.exit_code == 3)
    assert hidden.last_command.text is None
    m.send(terminal, "exit 0\r")
    m.watch("authored", lambda authored: terminal not in authored)
    assert (m.user_home / "logged-out").exists()


def test_it_can_be_turned_off(m):
    m.set("sensors.shell_integration", False)
    try:
        terminal = m.new()
        m.wait_text(terminal, r"^\[0\]")
    finally:
        m.set("sensors.shell_integration", None)
    assert m.until(terminal, lambda t: t.foreground).foreground.argv == ("/bin/bash", "-l")
    assert m.facts(terminal, "prompt") == []


@pytest.mark.parametrize(
    "argv", [["sh"], ["bash", "-c", "x"], ["bash", "--rcfile", "x"], ["zsh", "-f"], ["fish", "x"]]
)
def test_other_programs_and_scripts_start_untouched(argv):
    assert integrated(argv, {}) is None
