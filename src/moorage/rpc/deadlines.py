"""Deadlines on input, so that what a stalled link held up is dropped instead of typed late.

Two machines' clocks need not agree. Each `Greeting` tells the caller the server's clock, and the
caller writes deadlines in that clock. The page does the same in `web/src/link/serverClock.ts`.
"""

from moorage.protocol.errors import LATE_INPUT, MoorageError

# The calls that type into a terminal.
INPUT_METHODS = frozenset({"terminal.send", "terminal.exec", "agent.prompt", "agent.answer"})
# The stream whose DATA is typed into a terminal.
INPUT_STREAM = "terminal.view"
# Clocks drift, so input that is sent this long after the last greeting asks for another.
RESYNC_SECONDS = 5.0


class ServerClock:
    """An estimate of how far the server's clock is ahead of ours. None until it has told us."""

    def __init__(self) -> None:
        self.offset: float | None = None

    def observe(self, reading: float, *, asked_at: float, answered_at: float) -> None:
        """Take a reading that the server made between two of our own times.

        The estimate moves only as far as it must, so a slow answer does not spoil a good one.
        """
        least, most = reading - answered_at, reading - asked_at
        self.offset = least if self.offset is None else min(max(self.offset, least), most)


def late_error() -> MoorageError:
    return MoorageError(
        "timeout", "it was held up in a stalled link, so it was dropped", cause=LATE_INPUT
    )
