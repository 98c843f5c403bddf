"""Each test shows a fault of the bare libghostty-vt that Moorage works around.

After an upgrade of pyghostty, a failure here is good news: it names a workaround that may go.
"""

import signal
import subprocess
import sys

import pytest
from pyghostty._ffi import ffi, lib

from moorage.screen.ghostty import records
from moorage.screen.ghostty.state import read_state
from moorage.screen.ghostty.terminal import MAX_UNFINISHED_BYTES, GhosttyError, GhosttyTerminal
from tests.screen.judge import new_screen

ALTERNATE = "\x1b[?47h"
# A cluster that is narrow until its last code point arrives.
WIDENS = "\u261d\u200d\U0001f469"
# As a step: go on with a decoded copy of the terminal.
COPY = None
SHIFT = 1


def bare(size, *steps):
    """A terminal after these steps: output, a new size, or COPY."""
    terminal = GhosttyTerminal.new(*size)
    for step in steps:
        if step is COPY:
            terminal = GhosttyTerminal.decode(bytes(records.encode(terminal, None).data))
        elif isinstance(step, str):
            terminal.write(step.encode())
        else:
            terminal.resize(*step)
    return terminal


def text(terminal):
    return terminal.text(-terminal.history_rows, terminal.size[1] - 1, unwrap=True)


def active(terminal):
    return read_state(records.encode(terminal, None)).active


def test_wrap_crash_workaround_is_needed():
    output = f"\x1b[1;2r\x1b[3;2H{WIDENS}".encode()
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "from moorage.screen.ghostty.terminal import GhosttyTerminal\n"
        f"GhosttyTerminal.new(2, 3).write({output})"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode in (
        -signal.SIGSEGV,
        -signal.SIGBUS,
    )


@pytest.mark.parametrize("earlier", ["", "\x1b[1;3r─", "\x1b[1;2r─\x1b[r─", "─\x1b[1;3r─\x1b[H─"])
def test_the_corner_is_guarded_whatever_margins_came_earlier_in_the_read(earlier):
    output = f"{earlier}\x1b[1;2r\x1b[3;2H{WIDENS}".encode()
    in_bytes = new_screen(2, 3)
    for byte in output:
        in_bytes.feed(bytes([byte]))
    assert new_screen(2, 3, output).snapshot() == in_bytes.snapshot()


UNSTORABLE = {
    "shorten_unfinished": ("encode", (1, 1), "\x1bPz" + "a" * MAX_UNFINISHED_BYTES),
    "redraw": ("encode", (2, 1), '\u26a0\x1b[1"q\ufe0f\x1b[?2K'),
    "remove_halved_characters": ("encode", (2, 1), ALTERNATE + "\u4e2d", (1, 1)),
    "recount_clusters": (
        *("decode", (2, 2), ALTERNATE + "\x1b[;2Ha", COPY, (2, 3)),
        *("}\x1b]8;;h\aab\u20e3\x1b[Hc\x1b[3H", (3, 2)),
    ),
}


@pytest.mark.parametrize("workaround", UNSTORABLE)
def test_a_terminal_cannot_be_stored_without(workaround):
    failing, *steps = UNSTORABLE[workaround]
    with pytest.raises(GhosttyError, match=f"could not {failing}"):
        bare(*steps, COPY)


def wraps_after_widening(*copy):
    return active(bare((2, 2), ALTERNATE, (1, 2), "ab", *copy, (2, 2))).rows[0].wraps


def wrap_is_pending_after_back_tab(*copy):
    return bare((2, 1), "ab\x1b[Z", *copy).pending_wrap


def link_after_one_of(length):
    return active(bare((1, 1), f"\x1b]8;;a\a\x1b]8;;{'b' * length}\a")).link.uri


FAULTS = {
    "resize_and_rewrap": lambda: text(bare((2, 1), "ab\x1b[?7l", (1, 1))) == "a",
    "fresh_copy": lambda: wraps_after_widening() != wraps_after_widening(COPY),
    "back_tab": lambda: wrap_is_pending_after_back_tab() != wrap_is_pending_after_back_tab(COPY),
    "soft_reset": lambda: not bare((1, 1), "\x1b[?7l\x1b[!p").mode(7),
    "private_cursor_report": lambda: bare((1, 1)).write(b"\x1b[?6n") == [],
    "DEL": lambda: bare((2, 1), "\x7f").cursor == (1, 0),
    "MAX_LINK_BYTES": lambda: link_after_one_of(2100) == "a",
    "MARK_PROMPT_ROW": lambda: bare((2, 2), "a\x1b]133;A\a").cursor == (0, 1),
    "wrap_crash_workaround on one row": lambda: (
        "\u200d" not in text(bare((2, 1), ALTERNATE + "a" + WIDENS))
    ),
    "respell": lambda: bare((1, 1), "\x1b[?\x0069h").mode(69),
}


@pytest.mark.parametrize("workaround", FAULTS)
def test_the_library_still_needs(workaround):
    assert FAULTS[workaround](), f"the library has changed; see whether {workaround} can go"


def test_erase_into_history_on_alternate_is_needed():
    terminal = bare((1, 3), ALTERNATE, COPY, "\na\x1b[22J", COPY, "\x1b[1ma\x1b[22Ja")
    with pytest.raises(KeyError):  # A cell's style is missing from its page.
        [row.page.style(row.cell(0)[0]) for row in active(terminal).rows]


def test_our_key_encoder_is_needed():
    encoder, event = ffi.new("GhosttyKeyEncoder *"), ffi.new("GhosttyKeyEvent *")
    lib.ghostty_key_encoder_new(ffi.NULL, encoder)
    lib.ghostty_key_event_new(ffi.NULL, event)
    lib.ghostty_key_event_set_key(event[0], lib.GHOSTTY_KEY_ENTER)
    lib.ghostty_key_event_set_mods(event[0], SHIFT)
    out, length = ffi.new("char[16]"), ffi.new("size_t *")
    lib.ghostty_key_encoder_encode(encoder[0], event[0], out, len(out), length)
    lib.ghostty_key_event_free(event[0])
    lib.ghostty_key_encoder_free(encoder[0])
    assert ffi.buffer(out, length[0])[:] == b"\x1b[27;2;13~"  # Agents need a line feed.


def test_our_paste_encoder_is_needed():
    out, length = ffi.new("char[8]"), ffi.new("size_t *")
    lib.ghostty_paste_encode(ffi.new("char[]", b"\r\n"), 2, False, out, len(out), length)
    assert ffi.buffer(out, length[0])[:] == b"\r\r"


def test_our_color_parser_is_needed():
    color = ffi.new("GhosttyColorRgb *")
    lib.ghostty_color_parse(b"#abc", 4, color)
    assert color.r == 0xAA  # xterm.js reads 0xA0.
