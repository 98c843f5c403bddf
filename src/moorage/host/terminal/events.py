"""What happens to terminals, for the other parts of the host to listen to."""

from typing import TYPE_CHECKING

from moorage.protocol.records import Observed, Size
from moorage.rpc.signal import Signal
from moorage.screen import Effect

if TYPE_CHECKING:
    from moorage.host.terminal.terminal import Terminal


class TerminalEvents:
    """Every signal is emitted on the event loop. `output` and `effect` are hot paths."""

    def __init__(self) -> None:
        # A program runs in the terminal: it was spawned, woken, or found again by a new host.
        self.started: Signal[[Terminal]] = Signal()
        # The screen model has parsed these bytes.
        self.output: Signal[[Terminal, bytes]] = Signal()
        self.resized: Signal[[Terminal, Size]] = Signal()
        # The screen changed in a way that the output stream does not show, as when it is reset
        # for a new program. Views need a new snapshot.
        self.redrawn: Signal[[Terminal]] = Signal()
        # The program rang the bell, set a title or the like. Each effect is emitted once, across
        # restarts too. Replies to terminal queries are left out.
        self.effect: Signal[[Terminal, Effect]] = Signal()
        # Input was sent, given as `plain_keys` spells it. It is empty for a move of the mouse.
        self.typed: Signal[[Terminal, bytes]] = Signal()
        # The program was seen to have thrown away what was typed since the last Enter.
        self.input_dropped: Signal[[Terminal]] = Signal()
        # The observed half changed. The second argument is its previous value.
        self.changed: Signal[[Terminal, Observed]] = Signal()
        # The screen model was loaded into memory.
        self.loaded: Signal[[Terminal]] = Signal()
        # The program exited, or the terminal was put to sleep.
        self.ended: Signal[[Terminal]] = Signal()
        self.removed: Signal[[Terminal]] = Signal()
