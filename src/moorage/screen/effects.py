"""What a program's output asks of the world outside the screen, and the bound on how much."""

from dataclasses import dataclass
from typing import Literal

# Per call of `Screen.feed`. Real programs stay far below both.
MAX_EFFECTS_PER_KIND = 256
MAX_REPLY_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Reply:
    """Bytes to write to the program, in answer to a query."""

    data: bytes


@dataclass(frozen=True, slots=True)
class Bell:
    pass


@dataclass(frozen=True, slots=True)
class Title:
    text: str


@dataclass(frozen=True, slots=True)
class Cwd:
    """`host` is empty when the program named none."""

    path: str
    host: str


@dataclass(frozen=True, slots=True)
class PromptMark:
    mark: Literal["prompt", "input", "output", "done"]
    exit_code: int | None = None
    command: str | None = None
    # With `input`: the shell itself has put text on the line.
    begun: bool = False
    # With `output`: the few rows above the cursor, by which the place can be found again.
    below: str = ""


@dataclass(frozen=True, slots=True)
class Notification:
    title: str
    body: str


@dataclass(frozen=True, slots=True)
class Progress:
    """`state` is one of remove, set, error, indeterminate and pause."""

    state: str
    percent: int | None


@dataclass(frozen=True, slots=True)
class Status:
    """A program status report (OSC 7501), its values as sent."""

    fields: dict[str, str]


@dataclass(frozen=True, slots=True)
class Link:
    url: str


Effect = Reply | Bell | Title | Cwd | PromptMark | Notification | Progress | Status | Link


class Effects:
    """The effects of one read, in order. A storm of one kind crowds out no other."""

    def __init__(self) -> None:
        self._kept: list[Effect] = []
        self._counts: dict[type, int] = {}
        self._reply_bytes = 0
        # The last of a storm is kept too: it is the title or status that now holds.
        self._latest: dict[type, Effect] = {}

    def add(self, effect: Effect) -> None:
        if isinstance(effect, Reply):
            self._reply_bytes += len(effect.data)
            if self._reply_bytes <= MAX_REPLY_BYTES:
                self._kept.append(effect)
            return
        kind = type(effect)
        count = self._counts[kind] = self._counts.get(kind, 0) + 1
        if count < MAX_EFFECTS_PER_KIND:
            self._kept.append(effect)
        else:
            self._latest[kind] = effect

    def take(self) -> list[Effect]:
        """End the read, and start afresh."""
        if not self._kept:
            return []
        effects = [*self._kept, *self._latest.values()]
        self._kept, self._counts, self._reply_bytes, self._latest = [], {}, 0, {}
        return effects
