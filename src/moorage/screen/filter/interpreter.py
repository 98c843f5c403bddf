"""`Interpreter`: passes output to the library, and acts on the sequences that the filter picks out.

A view applies the same rules, so a change here needs the same change in
web/src/terminal/xterm/emulator/.
"""

import dataclasses

from moorage.screen import colors, modes
from moorage.screen.colors import Theme
from moorage.screen.effects import Bell, Effect, EffectCollector, PrintedLink, PromptMark, Reply
from moorage.screen.filter.reports import ReportDecoder
from moorage.screen.filter.sequence_filter import Csi, FullReset, Osc, SequenceFilter
from moorage.screen.ghostty import sequence_workarounds as workarounds
from moorage.screen.ghostty import wrap_crash_workaround
from moorage.screen.ghostty.encoding_workarounds import CANCEL
from moorage.screen.ghostty.replies import corrected_reply
from moorage.screen.ghostty.terminal import GhosttyTerminal
from moorage.screen.history.tail import Tail

# The most times that REP (`CSI b`) repeats a character, so that a few bytes cannot cost much work.
MAX_REPEAT = 4096

_CLEAR = b"\x1b[2J"
# Using DECSCA first selects the kind of protection that `CSI 2 J` ignores.
_CLEAR_PROTECTED_TOO = b'\x1b[1"q\x1b[0"q' + _CLEAR
# How many rows above a command's output are recorded, to find that place again later.
_CONTEXT_ROWS = 3
_PROMPT = PromptMark("prompt")


class Interpreter:
    """Updates the filter, the report decoder and `changed_colors` in place."""

    def __init__(
        self,
        terminal: GhosttyTerminal,
        tail: Tail,
        sequence_filter: SequenceFilter,
        reports: ReportDecoder,
        changed_colors: dict[int, str],
        theme: Theme,
    ) -> None:
        self._terminal = terminal
        self._tail = tail
        self._filter = sequence_filter
        self._reports = reports
        self._changed_colors = changed_colors
        self._effects = EffectCollector()
        self.theme = theme
        # The screen's height, kept here to save a call into the library for each read.
        self.rows = terminal.size[1]

    def run(self, data: bytes) -> list[Effect]:
        sequence_filter, reports = self._filter, self._reports
        pieces, plain = sequence_filter.split(data)
        self._tail.before_output(data, plain=plain)
        for number, piece in enumerate(pieces, 1):
            if isinstance(piece, bytes):
                if (sequence_filter.may_have_margins or self.rows == 1) and not piece.isascii():
                    self._write_avoiding_crash(piece, last=number == len(pieces))
                else:
                    self._write(piece)
                for link in reports.pull_requests(piece):
                    self._effects.add(link)
            elif isinstance(piece, Osc):
                self._osc(piece)
            elif isinstance(piece, FullReset):
                self._tail.clear()
            else:
                self._write(CANCEL)  # The library has seen the start of this sequence.
                self._csi(piece)
        return self._effects.take()

    def _write_avoiding_crash(self, output: bytes, *, last: bool) -> None:
        if wrap_crash_workaround.cannot_crash(self._terminal, output):
            self._write(output)
            # There are no margins now, but a later piece of the same read may set them.
            self._filter.may_have_margins = not last
        else:
            for piece in wrap_crash_workaround.safe_pieces(self._terminal, output):
                self._write(piece)

    def _write(self, data: bytes) -> None:
        for event in self._terminal.write(data):
            if event is None:
                self._effects.add(Bell())
            elif reply := corrected_reply(event):
                self._effects.add(Reply(reply))

    def _osc(self, osc: Osc) -> None:
        """The library has just seen `ESC ]`, so whatever this writes becomes the string's body."""
        command, _, text = osc.body.decode(errors="replace").partition(";")
        command = command.lstrip("0") or command[:1]
        if command == "8":
            self._link(text)
        elif command in colors.COMMANDS and len(text.encode()) <= colors.MAX_COLOR_BYTES:
            end = "\a" if osc.ended_by_bell else "\x1b\\"
            for answer in colors.run_command(command, text, self._changed_colors, self.theme):
                self._effects.add(Reply(f"\x1b]{answer}{end}".encode()))
        elif effect := self._reports.read(command, text):
            if isinstance(effect, PromptMark) and effect.mark == "output":
                effect = dataclasses.replace(effect, below=self._rows_above_cursor())
            self._effects.add(effect)
            if effect == _PROMPT and not self._terminal.alternate:
                self._write(workarounds.MARK_PROMPT_ROW)

    def _rows_above_cursor(self) -> str:
        y = self._terminal.cursor_row
        return self._terminal.text(max(0, y - _CONTEXT_ROWS), y - 1, unwrap=False) if y else ""

    def _link(self, text: str) -> None:
        """Open or close an OSC 8 link. Of its options, only the id is passed on."""
        options, _, uri = text.partition(";")
        if len(text.encode()) > workarounds.MAX_LINK_BYTES:
            uri = ""
        name = next((option for option in options.split(":") if option.startswith("id=")), "")
        self._write(f"8;{name if uri else ''};{uri}".encode())
        self._reports.open_link = uri
        if uri:
            self._effects.add(PrintedLink(uri))

    def _csi(self, csi: Csi) -> None:
        """A sequence that matches no case is dropped, such as `CSI ? r` (restore saved modes)."""
        # The library does not count an empty last parameter.
        parameters = csi.parameters.lstrip("?!").removesuffix(";")
        numbers = [int(number or 0) for number in parameters.split(";")]
        match csi.final, numbers:
            case "h" | "l", _ if len(numbers) <= workarounds.MAX_PARAMETERS:
                for mode in numbers:
                    self._set_mode(mode, csi.final)
            case "n", [6]:
                self._effects.add(Reply(workarounds.private_cursor_report(self._terminal)))
            case "n", [996]:
                self._effects.add(Reply(colors.scheme_report(self.theme)))
            case "p", _:
                self._write(workarounds.soft_reset(self._terminal))
            case "b", [count]:
                self._write(b"\x1b[%db" % min(count, MAX_REPEAT))
            case "Z", [_]:
                workarounds.back_tab(self._terminal, csi.parameters)
            case "J", [22] if self._terminal.alternate:
                self._write(workarounds.ERASE_INTO_HISTORY_ON_ALTERNATE)
            case "J", [3] if not self._terminal.alternate:
                self._write(b"\x1b[3J")
                self._tail.clear()
            case "t", [22] | [22, 0 | 2, *_]:
                self._reports.push_title()
            case "t", [23] | [23, 0 | 2, *_]:
                if title := self._reports.pop_title():
                    self._effects.add(title)
            case "g", [0]:
                self._write(workarounds.CLEAR_TAB_STOP)
            case "t" | "J" | "g", _:
                self._write(f"\x1b[{csi.parameters}{csi.final}".encode())

    def _set_mode(self, mode: int, final: str) -> None:
        if mode in modes.FIXED:
            return
        sequence = f"\x1b[?{mode}{final}".encode()
        # Clear the alternate screen on entering and on leaving it, as xterm.js does. A snapshot
        # then need not include a hidden alternate screen.
        if mode in modes.ALTERNATE_SCREEN and self._terminal.alternate:
            sequence = _CLEAR_PROTECTED_TOO + sequence if final == "l" else sequence
        elif mode in modes.ALTERNATE_SCREEN and final == "h":
            sequence += _CLEAR
            self._tail.newly_hidden = True
        self._write(sequence)
