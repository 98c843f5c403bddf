"""A terminal that runs programs, answers their queries, and records it all as asciicast v2."""

import codecs
import contextlib
import getpass
import json
import os
import pty
import re
import select
import shutil
import signal
import socket
import termios
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from moorage.screen import Reply, Screen, Theme

# Programs show their folder, so it has the same name on every machine.
DEMO_HOME = Path("/tmp/moorage-demo")
THEME = Theme("#ffffff", "#000000", "#ffffff", ("#808080",) * 16)
QUIET_SECONDS = 0.3
PATIENCE_SECONDS = 60


@contextlib.contextmanager
def demo_home() -> Iterator[Path]:
    DEMO_HOME.mkdir(mode=0o700)
    try:
        yield DEMO_HOME
    finally:
        shutil.rmtree(DEMO_HOME)


class RecordingTerminal:
    def __init__(self, size: tuple[int, int], folder: Path, env: dict[str, str]) -> None:
        self._size, self._folder = size, folder
        self._env = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "PATH": os.environ["PATH"]} | env
        self._events: list[object] = [{"version": 2, "width": size[0], "height": size[1]}]
        self._started = time.monotonic()
        self._pid: int | None = None
        # Replies that start with one of these are withheld, as a simpler terminal would.
        self.withheld_replies: tuple[bytes, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end(signal.SIGKILL)

    def start(self, argv: list[str]) -> None:
        """Start a program on an empty screen."""
        if not shutil.which(argv[0]):
            raise SystemExit(f"{argv[0]} is not installed")
        self._pid, self._master = pty.fork()
        if self._pid == 0:
            termios.tcsetwinsize(0, self._size[::-1])
            os.chdir(self._folder)
            os.execvpe(argv[0], argv, self._env)
        self._screen = Screen(*self._size, history=0, theme=THEME)
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def end(self, number: signal.Signals) -> None:
        """Signal the program's process group, and wait for the program."""
        if self._pid is not None:
            os.killpg(self._pid, number)
            os.close(self._master)
            os.waitpid(self._pid, 0)
            self._pid = None

    def type(self, keys: str) -> None:
        self._note("i", keys)
        os.write(self._master, keys.encode())

    def resize(self, cols: int, rows: int) -> None:
        self._note("r", f"{cols}x{rows}")
        self._screen.resize(cols, rows)
        termios.tcsetwinsize(self._master, (rows, cols))

    def mark(self, label: str) -> None:
        self._note("m", label)

    def listen(self, seconds: float) -> None:
        """Record for that long."""
        deadline = time.monotonic() + seconds
        while self._read(deadline - time.monotonic()):
            pass

    def settle(self, first_seconds: float) -> None:
        """Wait that long for output to start, and record until it pauses."""
        if self._read(first_seconds):
            while self._read(QUIET_SECONDS):
                pass

    def shows(self, pattern: str) -> bool:
        return re.search(pattern, self._screen.text(), re.MULTILINE) is not None

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.shows(pattern):
            if not self._read(deadline - time.monotonic()):
                raise SystemExit(f"{pattern!r} never showed on this screen:\n{self._screen.text()}")

    def save(self, path: Path) -> None:
        text = "".join(
            json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n"
            for event in self._events
        )
        # Without their escape sequences, which would run into the word that follows them.
        words = re.sub(r"\\u001b(\[[0-9;:?]*[A-Za-z]|\(B)|\\[rnt]", " ", text)
        for private in (getpass.getuser(), socket.gethostname(), Path.home(), Path.cwd()):
            if found := re.search(rf".{{0,40}}(?<!\w){re.escape(str(private))}\b.{{0,40}}", words):
                raise SystemExit(f"{path.name} is not saved, since it names {private}: {found[0]}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def _read(self, seconds: float) -> bool:
        """Take one piece of output. False if none came in time, or the program has ended."""
        if seconds <= 0 or not select.select([self._master], [], [], seconds)[0]:
            return False
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:
            return False
        self._note("o", self._decoder.decode(data))
        for effect in self._screen.feed(data):
            if isinstance(effect, Reply) and not effect.data.startswith(self.withheld_replies):
                os.write(self._master, effect.data)
        return bool(data)

    def _note(self, kind: str, text: str) -> None:
        self._events.append([round(time.monotonic() - self._started, 3), kind, text])
