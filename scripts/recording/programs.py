"""The sessions of full-screen programs and shells that the cut test plays."""

import signal
from pathlib import Path
from typing import NamedTuple

from scripts.recording.terminal import RecordingTerminal

SAMPLE = "".join(
    f'def step_{n}(name="世界 🚀 e\u0301"):\t# {"a long comment " * (n % 8)}\n    return {n}\n'
    for n in range(150)
)
# Prints what few programs do: every colour form and attribute, links, and rarer sequences.
STYLES = r"""
for n in $(seq 0 255); do printf '\033[38;5;%d;48;5;%dm%4d' $n $((255 - n)) $n; done
for n in $(seq 0 3 255); do printf '\033[48;2;%d;90;%dm ' $n $((255 - n)); done
printf '\033[K\033[m\n'
for n in 1 2 3 4 5 7 8 9 21 53 91 104; do printf '\033[%dmstyle %d\033[m ' $n $n; done
for n in 1 2 3 4 5; do printf '\033[4:%d;58:2::255:%d:0mline\033[59m %d\033[24m ' $n ${n}0 $n; done
printf '\n\033]8;id=a;https://example.com/\033\\a link that is long enough to wrap: %070d' 0
printf '\033]8;;\033\\\nx\033[30b\ttab\ttab\n'
tput smacs; printf 'lqqk x mqqj'; tput rmacs
printf '\n\033[1"qprotected\033[0"q erased\033[?2K\n'
printf '\033[44m\033[3L\033[2M\033[5@\033[2P\033[9X\033[2S\033[T\033[m'
tput sc; tput smcup; tput cup 5 70; printf 'wraps on the alternate screen'; tput rmcup; tput rc
printf 'a\342\200\213b e\314\201\314\243 👩‍💻 🇯🇵 ⚠️\n'
"""
FILES = {
    "sample.py": SAMPLE,
    "styles.sh": STYLES,
    "tmux.conf": "set -g status-right ''\nset -g set-titles off\nset -g default-command sh\n",
    # No column names a user, and it redraws only after a key.
    ".config/htop/htoprc": "fields=0 18 2 46 47 49 1\ndelay=100\n",
}
VIM = ["vim", "-u", "DEFAULTS", "-i", "NONE", "-n", "sample.py"]
TMUX = ["tmux", "-u", "-S", "socket", "-f", "tmux.conf", "new", "sh"]
# It lists one process, so that nothing else on the machine is recorded.
HTOP = "exec htop --readonly --pid $$"
DOWN = "\x1bOB"


class ProgramSession(NamedTuple):
    argv: list[str]
    steps: list[str | tuple[int, int]]  # Keys, or a new size.
    size: tuple[int, int] = (80, 24)


def vttest(*choices: int, screens: int) -> ProgramSession:
    """Choose from its menus, and then go through that many screens."""
    steps = [*(f"{choice}\r" for choice in choices), *"\r" * (screens - 1)]
    return ProgramSession(["vttest", "24x80.80"], steps)


SESSIONS = {
    "vim": ProgramSession(
        VIM, [":set nu cul\r", "\x06", ":vsplit\r", "onew 👩‍💻\x1b", (61, 17), "Vjj", "\x1b:qa!\r"]
    ),
    "vim-truecolor": ProgramSession(
        [*VIM, "-c", "set termguicolors nu cul", "-c", "colorscheme desert"],
        ["\x06", ":set spell\r", "/comment\r", ":split\r", "\x04", "5dd", "u", ":qa!\r"],
        (120, 36),
    ),
    "vim-scrolling": ProgramSession(
        VIM, [*"\x05" * 3, "\x04", "\x04", *"\x19" * 3, "\x15", "G", "\x02", ":q\r"], (170, 50)
    ),
    "less": ProgramSession(
        ["less", "-N", "sample.py"], [" ", "/long\r", "kkk", (100, 30), "G", "q"]
    ),
    "nano": ProgramSession(
        ["nano", "--linenumbers", "sample.py"],
        ["\x16", "new 界\r", "\x0b", "\x17step_40\r", (60, 15), "\x18", "n"],
    ),
    "dialog": ProgramSession(
        ["dialog", "--checklist", "Pick 世界", "12", "40", "4"]
        + [word for n in range(9) for word in (str(n), f"Choice {n}", "off")],
        [" ", DOWN * 6, " ", (60, 18), "\r"],
    ),
    "htop": ProgramSession(["sh", "-c", HTOP], ["t", "I", " ", (100, 30), "S", DOWN, "q", "q"]),
    "bash": ProgramSession(
        ["bash", "--norc"],
        ["seq 60\r", "echo " + "wide 界 " * 14, "\x01\x1bfX", (50, 12), "\r", "\x12seq", "\r\x0c"],
    ),
    "zsh": ProgramSession(
        ["zsh", "-f"],
        ["RPROMPT='%F{red}right%f'\r", "cat sam\t", "\r", "echo 界" * 14, (50, 12), "\x01#\r"],
    ),
    "fish": ProgramSession(
        ["fish", "--no-config", "-C", "function fish_prompt; echo '> '; end"],
        ["head -30 sample.py\r", "set_c", "\t", " \t", "\t", (64, 20), "\x03", "exit\r"],
    ),
    "styles": ProgramSession(
        ["sh"], ["sh styles.sh\r", (57, 20), "clear\r", "sh styles.sh\r", "tput reset\r"]
    ),
    "tmux": ProgramSession(
        TMUX,
        ["cat sample.py\r", "\x02%", "less sample.py\r", (90, 20), "\x02[", "q", "\x02&", "y"],
    ),
    "tmux-htop": ProgramSession(
        TMUX, ["sh styles.sh\r", '\x02"', HTOP + "\r", "\x02z", "\x02z", "\x02&", "y"], (100, 36)
    ),
    "vttest-cursor": vttest(1, screens=6),
    "vttest-screen": vttest(2, screens=15),
    "vttest-character-sets": vttest(3, 8, screens=1),
    "vttest-insert-delete": vttest(8, screens=14),
    "vttest-colours": vttest(11, 6, 2, screens=1),
    "vttest-erase-in-colour": vttest(11, 6, 4, screens=4),
}


def record(name: str, home: Path) -> RecordingTerminal:
    for path, text in FILES.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text, encoding="utf-8")
    argv, steps, size = SESSIONS[name]
    with RecordingTerminal(size, home, {"HOME": str(home), "PS1": "$ "}) as terminal:
        terminal.start(argv)
        terminal.settle(10)
        for step in steps:
            if isinstance(step, str):
                terminal.type(step)
            else:
                terminal.resize(*step)
            terminal.settle(2)
        terminal.end(signal.SIGHUP)
    return terminal
