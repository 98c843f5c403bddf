"""All the views of one terminal: whose size counts, whether any has focus, what they missed."""

from typing import TYPE_CHECKING

from moorage.host.terminal.terminal import Terminal
from moorage.protocol.records import Size
from moorage.protocol.views import Position, Resized

if TYPE_CHECKING:
    from moorage.host.views.viewer import Viewer

# This much recent output is kept, so that a view that reconnects needs no snapshot.
MAX_TAIL_BYTES = 256 << 10


class ViewerGroup:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.viewers: list[Viewer] = []
        # The view that last took input or was focused. The PTY has its size.
        self.size_owner: Viewer | None = None
        self._focused = False
        self._tail = bytearray()

    def output(self, data: bytes) -> None:
        for viewer in self.viewers:
            viewer.send_live(data)
        self._tail += data
        del self._tail[:-MAX_TAIL_BYTES]
        if self.viewers and self.terminal.pty is not None:
            self.terminal.pty.hurry()

    def resized(self, size: Size) -> None:
        self._tail.clear()
        for viewer in self.viewers:
            viewer.send_live(Resized(size))

    def redrawn(self) -> None:
        self._tail.clear()
        for viewer in self.viewers:
            viewer.skip()

    def started(self) -> None:
        self.resize_to_owner()
        self._focused = False

    def missed_since(self, position: Position) -> bytes | None:
        """The output after `position`, or None if that is no longer kept."""
        missed = self.terminal.offset - position.offset
        if position.run != self.terminal.record.run or not 0 <= missed <= len(self._tail):
            return None
        return bytes(self._tail[len(self._tail) - missed :])

    def leave(self, viewer: "Viewer") -> None:
        self.viewers.remove(viewer)
        if self.size_owner is viewer:
            self.size_owner = None
        self.report_focus()

    def resize_to_owner(self) -> None:
        measured = self.size_owner and self.size_owner.measured
        if measured and measured.size and self.terminal.running:
            self.terminal.resize(measured.size, (measured.cell_width, measured.cell_height))

    def report_focus(self) -> None:
        focused = any(viewer.focused for viewer in self.viewers)
        if focused == self._focused or not self.terminal.running:
            return
        self._focused = focused

        def report(wanted: bool) -> None:
            if wanted and self.terminal.pty is not None:
                self.terminal.pty.reply(b"\x1b[I" if focused else b"\x1b[O")

        # At once where possible, so that the report comes before the key that follows it.
        if screen := self.terminal.model.peek():
            report(screen.focus_reporting)
        else:
            self.terminal.model.run(lambda screen: screen.focus_reporting, report, needs="screen")
