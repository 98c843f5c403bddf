"""Many terminals with a full history, in Moorage and in tmux."""

import subprocess
import time

from bench import peers, workloads
from moorage.protocol.views import Costs
from tests.support.instance import Instance

LAST_LINE = "the history is full"
AT_ONCE = 20


class Fleet:
    """Each terminal prints a log of `lines` in a git repository, and then runs `then`."""

    def __init__(self, box: Instance, lines: int = peers.HISTORY) -> None:
        self._box = box
        self.log = box.folder / f"log-{lines}"
        self.log.write_bytes(workloads.log(lines + peers.ROWS) + f"{LAST_LINE}\n".encode())
        self.repository = box.user_home / "project"
        subprocess.run(["git", "init", "-q", self.repository], env=box.env, check=True)

    def command(self, *then: object) -> list[str]:
        return ["sh", "-c", 'cat "$0"; exec "$@"', str(self.log), *map(str, then or ["cat"])]

    def in_moorage(self, count: int, *then: object) -> list[str]:
        made: list[str] = []
        while len(made) < count:
            batch = range(min(AT_ONCE, count - len(made)))
            made += [self._box.new(*self.command(*then), cwd=self.repository) for _ in batch]
            for terminal in made[-len(batch) :]:
                self._box.wait_text(terminal, LAST_LINE)
        return made

    def in_tmux(self, tmux: peers.Tmux, count: int, *then: object) -> list[str]:
        made = [tmux.new(*self.command(*then), cwd=self.repository) for _ in range(count)]
        for session in made:
            while LAST_LINE not in tmux.run("capture-pane", "-p", "-t", session):
                time.sleep(0.1)
        return made

    def wait_until_idle(self) -> None:
        """Until Moorage has paged every terminal out, as it does by itself after 30 s."""
        while any(cost.memory_bytes for cost in self._box.call(Costs()).values()):
            time.sleep(1)
