"""Gets a terminal's text for a search or a reader, without paging the terminal in."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from moorage.host.search.messages import TextPart
from moorage.host.terminal.storage.formats import Damaged
from moorage.host.terminal.storage.segment_store import CompressedContent
from moorage.host.terminal.terminal import Terminal
from moorage.screen import Screen, SealedHistory, Segment

T = TypeVar("T")

# A search process is sent about this much at a time.
BATCH_BYTES = 2 << 20


class HistoryText(NamedTuple):
    """Wrapped rows are joined. Its methods read files, so call them on a worker."""

    sealed: SealedHistory
    unsealed: bytes  # The tail and the screen.
    unsealed_rows: int

    @property
    def end(self) -> int:
        """The number after that of the last line that is not blank."""
        return self.sealed.next_line + self.unsealed.rstrip(b"\n").count(b"\n") + 1

    def serial_of(self, number: int) -> int:
        """The serial of the segment in which a line starts. The tail has the next one."""
        found = self._holding(range(number, number + 1))
        return found[0].info.serial if found else self.sealed.next_serial

    def lines(self, numbers: range) -> list[str]:
        """Those of these lines that there are. The first number must not be too old."""
        segments = self._holding(numbers)
        first = segments[0].info.first_line if segments else self.sealed.next_line
        text = b"".join(segment.content.text() for segment in segments)
        if numbers.stop > self.sealed.next_line:
            text += self.unsealed
        return text.decode(errors="replace").split("\n")[numbers.start - first :][: len(numbers)]

    def batches(self) -> Iterator[list[TextPart]]:
        """The newest batch comes first. In each, the parts are in order, and no line is cut."""
        parts, size = [TextPart(self.sealed.next_line, 0, self.unsealed, compressed=False)], 0
        rows_below = self.unsealed_rows
        for segment in reversed(self.sealed.segments):
            info, content = segment.info, segment.content
            if size > BATCH_BYTES and not info.open_end:
                yield parts[::-1]
                parts, size = [], 0
            if isinstance(content, CompressedContent):
                data, compressed = content.compressed_text(), True
            else:
                data, compressed = content.text(), False
            parts.append(TextPart(info.first_line, rows_below, data, compressed, info.open_end))
            size, rows_below = size + len(data), rows_below + info.rows
        yield parts[::-1]

    def _holding(self, numbers: range) -> list[Segment]:
        return [
            segment
            for segment in self.sealed.segments
            if (info := segment.info).first_line < numbers.stop
            and numbers.start < info.first_line + info.lines + info.open_end
        ]


async def with_history_text(terminal: Terminal, use: Callable[[HistoryText], T]) -> T:
    """Calls `use` on a worker: the one that has read the checkpoint, if that is up to date."""
    if terminal.checkpointed:
        journal, limits = terminal.journal, terminal.model.config.history
        with contextlib.suppress(OSError, Damaged):
            return await asyncio.to_thread(lambda: use(HistoryText(*journal.stored_text(limits))))
    return await asyncio.to_thread(use, await terminal.read_screen(_text_of, history=True))


def _text_of(screen: Screen) -> HistoryText:
    screen.seal()
    rows = screen.tail_rows + screen.size[1]
    return HistoryText(screen.sealed, screen.unsealed_text().encode(), rows)
