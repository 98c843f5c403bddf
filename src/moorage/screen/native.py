"""The only module that calls libghostty-vt: one terminal, its callbacks and its binary form."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import pyghostty
from pyghostty import ffi, lib
from pyghostty.core import init_sized

from moorage.screen.effects import MAX_EFFECTS_PER_KIND

VERSION: str = pyghostty.__version__
# The most of an unfinished escape sequence that the library remembers for a snapshot.
MAX_UNFINISHED_BYTES = 8192
# History is dropped a page at a time, and no page holds more cells than this.
_PAGE_CELLS = 48_000
_CLUSTERING_MODE = 2027

# cffi cannot pass a union by value; pyghostty declares a struct with the same layout.
_grid_ref = ffi.cast(
    "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyGridRef*)",
    ffi.addressof(lib, "ghostty_terminal_grid_ref"),
)
_write = lib.ghostty_terminal_vt_write


class NativeError(Exception):
    """The library refused a call."""


def _check(result: int, doing: str) -> None:
    if result != lib.GHOSTTY_SUCCESS:
        raise NativeError(f"libghostty-vt could not {doing} (error {result})")


@dataclass(slots=True)
class _Inbox:
    """What the callbacks share with a terminal. It points at nothing, so there is no cycle."""

    raised: list[bytes | None] = field(default_factory=list)
    bells: int = 0
    cell: tuple[int, int] = (8, 16)


def _option(name: str) -> int:
    return int(getattr(lib, f"GHOSTTY_TERMINAL_OPT_{name}"))


class _Reader:
    """Reads one fixed-size value of a terminal."""

    def __init__(self, name: str, ctype: str) -> None:
        self._key = getattr(lib, f"GHOSTTY_TERMINAL_DATA_{name}")
        self._pointer = ffi.typeof(f"{ctype}*")

    def __call__(self, handle: Any) -> int:
        out = ffi.new(self._pointer)
        _check(lib.ghostty_terminal_get(handle, self._key, out), "read the terminal")
        return int(out[0])


_cols, _rows, _cursor_x, _cursor_y = (
    _Reader(name, "uint16_t") for name in ("COLS", "ROWS", "CURSOR_X", "CURSOR_Y")
)
_pending_wrap, _at_ground = _Reader("CURSOR_PENDING_WRAP", "bool"), _Reader("VT_GROUND", "bool")
_active_screen = _Reader("ACTIVE_SCREEN", "GhosttyTerminalScreen")
_history_rows = _Reader("SCROLLBACK_ROWS", "size_t")
_keyboard_flags = _Reader("KITTY_KEYBOARD_FLAGS", "uint8_t")


def _allocated(function: Any, *arguments: Any) -> bytes:
    """Call a function whose last two arguments receive a buffer that it allocates."""
    out, length = ffi.new("uint8_t**"), ffi.new("size_t*")
    _check(function(*arguments, out, length), "write out the terminal")
    try:
        return bytes(ffi.buffer(out[0], length[0])) if length[0] else b""
    finally:
        lib.ghostty_free(ffi.NULL, out[0], length[0])


def _on_reply(_handle: Any, inbox: Any, data: Any, length: int) -> None:
    ffi.from_handle(inbox).raised.append(ffi.buffer(data, length)[:])


def _on_bell(handle: Any, userdata: Any) -> None:
    inbox = ffi.from_handle(userdata)
    inbox.raised.append(None)
    inbox.bells += 1
    if inbox.bells == MAX_EFFECTS_PER_KIND:
        # The rest of a storm then runs at native speed. `write` listens again afterwards.
        lib.ghostty_terminal_set(handle, _option("BELL"), ffi.NULL)


def _on_size(handle: Any, inbox: Any, size: Any) -> bool:
    size.columns, size.rows = _cols(handle), _rows(handle)
    size.cell_width, size.cell_height = ffi.from_handle(inbox).cell
    return True


def _on_encoded(accept: Any, data: Any, length: int) -> bool:
    return bool(ffi.from_handle(accept)(ffi.buffer(data, length)[:]))


_CALLBACKS = {
    "WRITE_PTY": ffi.callback("GhosttyTerminalWritePtyFn", _on_reply),
    "BELL": ffi.callback("GhosttyTerminalBellFn", _on_bell),
    "SIZE": ffi.callback("GhosttyTerminalSizeFn", _on_size),
}
_WRITER = ffi.callback("GhosttyWriterFn", _on_encoded)


class Native:
    """A libghostty-vt terminal. Not for two threads at once: its calls release the GIL."""

    def __init__(self, handle: Any) -> None:
        self._live = handle
        self._free = weakref.finalize(self, lib.ghostty_terminal_free, handle)
        # At exit another thread may still be inside the library.
        self._free.atexit = False
        self._inbox = _Inbox()
        self._userdata = ffi.new_handle(self._inbox)
        self._set("USERDATA", self._userdata)
        for name, callback in _CALLBACKS.items():
            self._set(name, callback)
        self._set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))
        self._set("GLYPH_PROTOCOL", ffi.new("bool*", False))
        self._set("APC_MAX_BYTES", ffi.new("size_t*", 64))
        # A view may hold less history than the model, and must still end up with the same screen.
        self._set("RESIZE_PULL_SCROLLBACK", ffi.new("bool*", False))

    @classmethod
    def new(cls, cols: int, rows: int) -> Self:
        out = ffi.new("GhosttyTerminal*")
        _check(lib.ghostty_terminal_new(ffi.NULL, out, cols, rows), "make a terminal")
        native = cls(out[0])
        native._set("CONTINUATION_MAX_BYTES", ffi.new("size_t*", MAX_UNFINISHED_BYTES))
        native._set("MODE_DEFAULT", ffi.new("GhosttyTerminalModeConfig*", (_CLUSTERING_MODE, True)))
        # No program can choose this shape, so it stands for "whatever the user chose".
        hollow = lib.GHOSTTY_TERMINAL_CURSOR_STYLE_BLOCK_HOLLOW
        native._set("DEFAULT_CURSOR_STYLE", ffi.new("GhosttyTerminalCursorStyle*", hollow))
        native._set("DEFAULT_CURSOR_BLINK", ffi.new("bool*", False))
        return native

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        """Rebuild a terminal from its screens and as many pages of history as follow them."""
        source = ffi.from_buffer("uint8_t[]", encoded)
        made = ffi.new("GhosttySnapshotDecoder*")
        _check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, made, source, len(encoded)), "decode")
        decoder = made[0]
        try:
            for name, value in (
                ("MAX_CONTINUATION_BYTES", ffi.new("size_t*", MAX_UNFINISHED_BYTES)),
                ("RETAIN_CONTINUATION", ffi.new("bool*", True)),
            ):
                option = getattr(lib, f"GHOSTTY_SNAPSHOT_DECODER_OPT_{name}")
                _check(lib.ghostty_snapshot_decoder_set(decoder, option, value), "decode")
            out = ffi.new("GhosttyTerminal*")
            _check(lib.ghostty_snapshot_decoder_ready(decoder, out), "decode the screens")
            native = cls(out[0])
            while lib.ghostty_snapshot_decoder_next(decoder) == lib.GHOSTTY_SUCCESS:
                pass
            return native
        finally:
            lib.ghostty_snapshot_decoder_free(decoder)

    def encode(self, accept: Callable[[bytes], bool]) -> None:
        """Hand the binary form to `accept`, screens first, until it returns False."""
        userdata = ffi.new_handle(accept)
        writer = ffi.new("GhosttyWriter*", (_WRITER, userdata))
        result = lib.ghostty_snapshot_encode(self._handle, writer[0])
        if result != lib.GHOSTTY_IO_ERROR:
            _check(result, "encode the terminal")

    def write(self, data: bytes) -> list[bytes | None]:
        """Parse output. Returns what it raised, in order: each reply, and None for a bell."""
        _write(self._handle, data, len(data))
        inbox = self._inbox
        if not inbox.raised:
            return []
        if inbox.bells >= MAX_EFFECTS_PER_KIND:
            self._set("BELL", _CALLBACKS["BELL"])
        raised, inbox.raised, inbox.bells = inbox.raised, [], 0
        return raised

    def resize(self, cols: int, rows: int) -> None:
        _check(lib.ghostty_terminal_resize(self._handle, cols, rows, *self._inbox.cell), "resize")

    def set_cell_pixels(self, cell: tuple[int, int]) -> None:
        self._inbox.cell = cell

    def keep_history(self, lines: int, cols: int) -> None:
        """Keep at least `lines` rows of history while the terminal is `cols` wide."""
        self._set("SCROLLBACK_MAX_BYTES", ffi.NULL)
        self._set("SCROLLBACK_MAX_LINES", ffi.new("size_t*", lines + _PAGE_CELLS // cols + 1))

    def compress(self) -> None:
        mode = lib.GHOSTTY_TERMINAL_COMPRESSION_MODE_FULL
        outcome = ffi.new("GhosttyTerminalCompressionResult*")
        _check(lib.ghostty_terminal_compress(self._handle, mode, outcome), "compress history")

    def text(self, first: int, last: int, *, unwrap: bool) -> str:
        """Rows of the showing screen, `last` included. History has the negative numbers."""
        selection = init_sized("GhosttySelection")
        self._point(ffi.addressof(selection[0], "start"), 0, first)
        self._point(ffi.addressof(selection[0], "end"), self.size[0] - 1, last)
        options = init_sized("GhosttyTerminalSelectionFormatOptions")
        options.emit = lib.GHOSTTY_FORMATTER_FORMAT_PLAIN
        options.unwrap, options.trim, options.selection = unwrap, True, selection
        format_rows = lib.ghostty_terminal_selection_format_alloc
        return _allocated(format_rows, self._handle, ffi.NULL, options[0]).decode(errors="replace")

    def as_output(self, *, settings: bool) -> bytes:
        """The showing screen by the library's own formatter, with modes and cursor if asked."""
        options = init_sized("GhosttyFormatterTerminalOptions")
        options.emit, options.unwrap = lib.GHOSTTY_FORMATTER_FORMAT_VT, not settings
        extra = options.extra
        extra.modes = extra.scrolling_region = extra.keyboard = settings
        extra.screen.cursor = extra.screen.style = extra.screen.kitty_keyboard = settings
        made = ffi.new("GhosttyFormatter*")
        _check(lib.ghostty_formatter_terminal_new(ffi.NULL, made, self._handle, options[0]), "draw")
        try:
            return _allocated(lib.ghostty_formatter_format_alloc, made[0], ffi.NULL)
        finally:
            lib.ghostty_formatter_free(made[0])

    @property
    def unfinished(self) -> bytes | None:
        """The sequence that the library is in the middle of; None if it is too long to tell."""
        try:
            return _allocated(lib.ghostty_terminal_continuation_alloc, self._handle, ffi.NULL)
        except NativeError:
            return None

    def set_mode(self, number: int, on: bool) -> None:
        self._set("MODE", ffi.new("GhosttyTerminalModeConfig*", (number, on)))

    def mode(self, number: int) -> bool:
        config = ffi.new("GhosttyTerminalModeConfig*", (number, False))
        _check(
            lib.ghostty_terminal_get(self._handle, lib.GHOSTTY_TERMINAL_DATA_MODE, config), "read"
        )
        return bool(config.value)

    @property
    def size(self) -> tuple[int, int]:
        return _cols(self._handle), _rows(self._handle)

    @property
    def cursor(self) -> tuple[int, int]:
        handle = self._handle
        return _cursor_x(handle), _cursor_y(handle)

    @property
    def pending_wrap(self) -> bool:
        return bool(_pending_wrap(self._handle))

    @property
    def at_ground(self) -> bool:
        """Not inside a sequence or a character."""
        return bool(_at_ground(self._handle))

    @property
    def alternate(self) -> bool:
        return bool(_active_screen(self._handle))

    @property
    def history_rows(self) -> int:
        """Of the screen that is showing."""
        return _history_rows(self._handle)

    @property
    def history_serial(self) -> int:
        out = ffi.new("uint64_t*")
        _check(lib.ghostty_terminal_compression_activity(self._handle, out), "read")
        return int(out[0])

    @property
    def keyboard_flags(self) -> int:
        return _keyboard_flags(self._handle)

    def close(self) -> None:
        self._live = None
        self._free()

    @property
    def _handle(self) -> Any:
        if self._live is None:
            raise ValueError("the screen is closed")
        return self._live

    def _set(self, name: str, value: Any) -> None:
        _check(lib.ghostty_terminal_set(self._handle, _option(name), value), f"set {name}")

    def _point(self, ref: Any, x: int, y: int) -> None:
        point = ffi.new("GhosttyPointS*")
        point.tag = lib.GHOSTTY_POINT_TAG_ACTIVE if y >= 0 else lib.GHOSTTY_POINT_TAG_SCREEN
        point.value.x, point.value.y = x, y if y >= 0 else self.history_rows + y
        _check(_grid_ref(self._handle, point[0], ref), "find a row")


def code_point_width(code_point: int) -> int:
    return int(lib.ghostty_unicode_codepoint_width(code_point))


def first_cluster(code_points: list[int]) -> tuple[int, int]:
    """How many of the code points share the first cell, and that cell's width."""
    width = ffi.new("uint8_t*")
    length = lib.ghostty_unicode_grapheme_width(code_points, len(code_points), width)
    return int(length), int(width[0])
