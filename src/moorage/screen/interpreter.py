"""Runs a program's output through the library, and acts on the sequences that the gate takes out.

web/src/emulator/ applies the same rules to a view, so a change here needs its twin there.
"""

import dataclasses

from moorage.screen import colors, corner, replies
from moorage.screen.colors import Theme
from moorage.screen.effects import Bell, Effect, Effects, Link, PromptMark, Reply
from moorage.screen.gate import FIXED_MODES, SCREEN_MODES, Control, Osc
from moorage.screen.native import Native
from moorage.screen.saved import Extras

MAX_REPEAT = 4096
# The library ignores a longer OSC 8 altogether, which would leave the last link open.
MAX_LINK_BYTES = 2000

_CANCEL = b"\x18"
_CLEAR = b"\x1b[2J"
_CLEAR_PROTECTED_TOO = b'\x1b[1"q\x1b[0"q' + _CLEAR
_MAX_PARAMETERS = 24
_LANDMARK_ROWS = 3
_PROMPT = PromptMark("prompt")
# The body of an OSC that marks the cursor's row as a prompt, and of one that ends the prompt at
# once: the library's other ideas about prompts would move the cursor and clear rows.
_MARK_ROW = b"133;P\a\x1b]133;D"
# DECSTR, which the library lacks, in parts that it has. It ends by saving a cursor at home.
SOFT_RESET = (
    b'\x1b[?1;6;45;66;1004;2004;2026;2031l\x1b[?7;25h\x1b[4l\x1b[r\x1b[0m\x1b[0"q\x1b[0 q\x1b[<8u'
    b"\x1b]8;;\x1b\\\x1b(B\x1b)B\x1b*B\x1b+B\x0f\x1b7"
)


class Interpreter:
    def __init__(self, native: Native, extras: Extras, theme: Theme, rows: int) -> None:
        self._native = native
        self._extras = extras
        self._effects = Effects()
        self.theme = theme
        self.rows = rows

    def run(self, data: bytes) -> list[Effect]:
        gate, reports = self._extras.gate, self._extras.reports
        pieces = gate.split(data)
        for number, piece in enumerate(pieces, 1):
            if isinstance(piece, bytes):
                if (gate.margins or self.rows == 1) and not piece.isascii():
                    self._write_with_care(piece, last=number == len(pieces))
                else:
                    self._write(piece)
                for link in reports.pull_requests(piece):
                    self._effects.add(link)
            elif isinstance(piece, Osc):
                self._osc(piece)
            else:
                self._write(_CANCEL)
                self._control(piece)
        return self._effects.take()

    def _write_with_care(self, output: bytes, *, last: bool) -> None:
        if corner.out_of_danger(self._native, output):
            self._write(output)
            # A later piece of the same read may yet set them.
            self._extras.gate.margins = not last
        else:
            for piece in corner.safe_pieces(self._native, output):
                self._write(piece)

    def _write(self, data: bytes) -> None:
        for raised in self._native.write(data):
            if raised is None:
                self._effects.add(Bell())
            elif reply := replies.as_views_would(raised):
                self._effects.add(Reply(reply))

    def _osc(self, osc: Osc) -> None:
        command, _, text = osc.body.decode(errors="replace").partition(";")
        command = command.lstrip("0") or command[:1]
        if command == "8":
            self._link(text)
        elif command in colors.COMMANDS and len(text.encode()) <= colors.MAX_COLOR_BYTES:
            end = "\a" if osc.ended_by_bell else "\x1b\\"
            changed = self._extras.changed_colors
            for answer in colors.run_command(command, text, changed, self.theme):
                self._effects.add(Reply(f"\x1b]{answer}{end}".encode()))
        elif effect := self._extras.reports.read(command, text):
            if isinstance(effect, PromptMark) and effect.mark == "output":
                effect = dataclasses.replace(effect, below=self._rows_above_cursor())
            self._effects.add(effect)
            if effect == _PROMPT and not self._native.alternate:
                self._write(_MARK_ROW)

    def _rows_above_cursor(self) -> str:
        y = self._native.cursor[1]
        return self._native.text(max(0, y - _LANDMARK_ROWS), y - 1, unwrap=False) if y else ""

    def _link(self, text: str) -> None:
        options, _, uri = text.partition(";")
        if len(text.encode()) > MAX_LINK_BYTES:
            uri = ""
        name = next((option for option in options.split(":") if option.startswith("id=")), "")
        self._write(f"8;{name if uri else ''};{uri}".encode())
        self._extras.reports.open_link = uri
        if uri:
            self._effects.add(Link(uri))

    def _control(self, control: Control) -> None:
        # To the library, an empty last parameter is none.
        parameters = control.parameters.lstrip("?!").removesuffix(";")
        numbers = [int(number or 0) for number in parameters.split(";")]
        match control.final, numbers:
            case "h" | "l", _ if len(numbers) <= _MAX_PARAMETERS:
                for mode in numbers:
                    self._set_mode(mode, control.final)
            case "n", [6]:
                (position,) = self._native.write(b"\x1b[6n")
                self._effects.add(Reply((position or b"").replace(b"[", b"[?")))
            case "n", [996]:
                self._effects.add(Reply(replies.color_scheme(self.theme)))
            case "p", _:
                x, y = self._native.cursor
                self._write(SOFT_RESET + b"\x1b[%d;%dH" % (y + 1, x + 1))
            case "b", [count]:
                self._write(b"\x1b[%db" % min(count, MAX_REPEAT))
            case "Z", [_]:
                self._write(f"\x1b[{control.parameters}Z".encode())
                # The library would keep a pending wrap in mid-row, which its stored form lacks.
                native = self._native
                if native.pending_wrap and native.cursor[0] < native.size[0] - 1:
                    self._write(b"\x1b[C\x1b[D")
            case "J", [22] if self._native.alternate:
                # With no history to scroll into, the library can corrupt its table of styles.
                self._write(_CLEAR)
            case "t", [22] | [22, 0 | 2, *_]:
                self._extras.reports.push_title()
            case "t", [23] | [23, 0 | 2, *_]:
                if title := self._extras.reports.pop_title():
                    self._effects.add(title)
            case "t" | "J", _:
                self._write(f"\x1b[{control.parameters}{control.final}".encode())

    def _set_mode(self, mode: int, final: str) -> None:
        if mode in FIXED_MODES:
            return
        sequence = f"\x1b[?{mode}{final}".encode()
        # The alternate screen is blank whenever it is entered, as in xterm.js, so that a snapshot
        # need not carry what a program that has gone left on it.
        if mode in SCREEN_MODES and self._native.alternate:
            sequence = _CLEAR_PROTECTED_TOO + sequence if final == "l" else sequence
        elif mode in SCREEN_MODES and final == "h":
            sequence += _CLEAR
        self._write(sequence)
