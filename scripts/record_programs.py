"""Records real programs into tests/screen/recordings, as asciicast v2, for the cut test."""

import codecs
import json
import os
import pty
import select
import signal
import tempfile
import termios
import time
from pathlib import Path

from moorage.screen import Reply, Screen, Theme

RECORDINGS = Path(__file__).parent.parent / "tests/screen/recordings"
COLS, ROWS = 80, 24
QUIET_SECONDS = 0.3
THEME = Theme("#ffffff", "#000000", "#ffffff", ("#808080",) * 16)
SAMPLE = "".join(
    f'def step_{n}(name="世界 🚀 e\u0301"):\t# {"a long comment " * (n % 8)}\n    return {n}\n'
    for n in range(60)
)
VIM = ["vim", "-u", "DEFAULTS", "-i", "NONE", "-n", "sample.py"]

# A step is keys, or a new size.
Step = str | tuple[int, int]
SESSIONS: dict[str, tuple[list[str], list[Step]]] = {
    "vim": (
        VIM,
        [":set nu cul\r", "\x06", ":vsplit\r", "onew 👩‍💻\x1b", (61, 17), "Vjj", "\x1b:qa!\r"],
    ),
    "less": (["less", "-N", "sample.py"], [" ", "/long\r", "kkk", (100, 30), "G", "q"]),
    "zsh": (
        ["zsh", "-f"],
        ["RPROMPT='%F{red}right%f'\r", "cat sam\t", "\r", "echo 界" * 14, (50, 12), "\x01#\r"],
    ),
    "fish": (
        ["fish", "--no-config", "-C", "function fish_prompt; echo '> '; end"],
        ["head -30 sample.py\r", "set_c", "\t", " \t", "\t", (64, 20), "\x03", "exit\r"],
    ),
    "tmux": (
        ["tmux", "-u", "-S", "socket", "-f", "tmux.conf", "new", "sh"],
        ["cat sample.py\r", "\x02%", "less sample.py\r", (90, 20), "\x02[", "q", "\x02&", "y"],
    ),
}
TMUX_CONF = "set -g status-right ''\nset -g set-titles off\nset -g default-command sh\n"


def record(argv: list[str], steps: list[Step], folder: str) -> list[object]:
    pid, master = pty.fork()
    if pid == 0:
        termios.tcsetwinsize(0, (ROWS, COLS))
        os.chdir(folder)
        env = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "PS1": "$ ", "HOME": folder}
        os.execvpe(argv[0], argv, env | {"PATH": os.environ["PATH"]})
    screen, started = Screen(COLS, ROWS, history=0, theme=THEME), time.monotonic()
    decoder = codecs.getincrementaldecoder("utf-8")()
    events: list[object] = [{"version": 2, "width": COLS, "height": ROWS}]

    def note(kind: str, text: str) -> None:
        events.append([round(time.monotonic() - started, 3), kind, text])

    def listen(first_seconds: float) -> None:
        patience = first_seconds
        while select.select([master], [], [], patience)[0]:
            try:
                data = os.read(master, 1 << 16)
            except OSError:
                return
            note("o", decoder.decode(data).replace(folder, "/demo"))
            os.write(master, b"".join(e.data for e in screen.feed(data) if isinstance(e, Reply)))
            patience = QUIET_SECONDS

    listen(10)
    for step in steps:
        if isinstance(step, str):
            os.write(master, step.encode())
        else:
            note("r", "{}x{}".format(*step))
            screen.resize(*step)
            termios.tcsetwinsize(master, step[::-1])
        listen(2)
    os.kill(pid, signal.SIGHUP)
    os.close(master)
    os.waitpid(pid, 0)
    return events


def main() -> None:
    RECORDINGS.mkdir(exist_ok=True)
    for name, (argv, steps) in SESSIONS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sample.py").write_text(SAMPLE)
            Path(folder, "tmux.conf").write_text(TMUX_CONF)
            lines = (json.dumps(event) for event in record(argv, steps, folder))
            (RECORDINGS / f"{name}.cast").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
