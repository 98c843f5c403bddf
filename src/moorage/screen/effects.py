"""EffectCollector: what output asks for beyond changing the screen, such as a reply or a bell."""

from dataclasses import dataclass
from typing import Literal

# The bounds for one call of `Screen.feed`. Real programs stay far below both.
MAX_EFFECTS_PER_KIND = 256
MAX_REPLY_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Reply:
    """Bytes to write to the program, in answer to a query."""

    data: bytes


@dataclass(frozen=True, slots=True)
class Bell:
    """The program rang the bell."""


@dataclass(frozen=True, slots=True)
class Title:
    """The window title changed."""

    text: str


@dataclass(frozen=True, slots=True)
class Cwd:
    """The program reported its working directory. `host` is empty if it named none."""

    path: str
    host: str


@dataclass(frozen=True, slots=True)
class PromptMark:
    """A shell marked the start of its prompt, of input or of output, or the end of a command."""

    mark: Literal["prompt", "input", "output", "done"]
    exit_code: int | None = None
    command: str | None = None
    # For `input`: true if the shell itself has already put text on the command line.
    begun: bool = False
    # For `output`: the text of the few rows that the output starts below, to find it again later.
    below: str = ""


@dataclass(frozen=True, slots=True)
class Notification:
    """The program asked for a desktop notification."""

    title: str
    body: str


@dataclass(frozen=True, slots=True)
class ProgressReport:
    """A progress bar (OSC 9;4). `state` is remove, set, error, indeterminate or pause."""

    state: str
    percent: int | None


@dataclass(frozen=True, slots=True)
class StatusReport:
    """A program status report (OSC 7501), with its values as they were sent."""

    fields: dict[str, str]


@dataclass(frozen=True, slots=True)
class PrintedLink:
    """The program printed an OSC 8 link, or the URL of a pull request."""

    url: str


Effect = (
    Reply
    | Bell
    | Title
    | Cwd
    | PromptMark
    | Notification
    | ProgressReport
    | StatusReport
    | PrintedLink
)


class EffectCollector:
    """Collects the effects of one read. Each kind has its own bound, so none displaces another."""

    def __init__(self) -> None:
        self._kept: list[Effect] = []
        self._counts: dict[type, int] = {}
        self._reply_bytes = 0
        # Past the bound, only the latest of a kind is kept: it is the current title or status.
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
        """Return the effects in order, and reset for the next read."""
        if not self._kept:
            return []
        effects = [*self._kept, *self._latest.values()]
        self._kept, self._counts, self._reply_bytes, self._latest = [], {}, 0, {}
        return effects
