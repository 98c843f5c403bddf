"""`GhosttyTerminal`: owns one libghostty-vt terminal, and wraps every call that takes one."""

import weakref
from collections.abc import Callable
from ctypes import (
    byref,
    c_bool,
    c_int,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint64,
    c_void_p,
    pointer,
    string_at,
)
from dataclasses import dataclass, field
from typing import Any, Self

from moorage.screen import modes
from moorage.screen.effects import MAX_EFFECTS_PER_KIND
from moorage.screen.ghostty import bindings as lib
from moorage.screen.ghostty.bindings import TerminalData, TerminalOption, sized

# The width and height of a cell that programs are told until a view reports the real ones.
DEFAULT_CELL_PIXELS = (8, 16)
# The library remembers this much of an unfinished escape sequence, so that it can encode it.
MAX_UNFINISHED_BYTES = 8192
# Output up to this size is parsed without releasing the GIL.
_SHORT_WRITE_BYTES = 1024
# APC strings carry images, which views do not show, so the library need not buffer them.
_MAX_APC_BYTES = 64


class GhosttyError(Exception):
    """A call into the library returned an error."""


def _check(result: int, doing: str) -> None:
    if result == lib.OUT_OF_MEMORY:
        raise MemoryError(f"libghostty-vt could not {doing}")
    if result != lib.SUCCESS:
        raise GhosttyError(f"libghostty-vt could not {doing} (error {result})")


@dataclass(slots=True)
class _CallbackData:
    """What a terminal shares with its callbacks.

    It has no reference to the terminal, so a terminal is freed as soon as it is dropped.
    """

    # Each reply, and None for each bell, since the current write began.
    events: list[bytes | None] = field(default_factory=list)
    bells: int = 0
    cell_pixels: tuple[int, int] = DEFAULT_CELL_PIXELS


def _get(handle: int, key: TerminalData, out: Any) -> int:
    _check(lib.terminal_get(handle, key, byref(out)), "read the terminal")
    return int(out.value)


def _size(handle: int) -> tuple[int, int]:
    return _get(handle, TerminalData.COLS, c_uint16()), _get(handle, TerminalData.ROWS, c_uint16())


def _allocated(function: Any, *arguments: Any) -> bytes:
    """Call a function whose last two arguments receive a buffer that it allocates."""
    out, length = c_void_p(), c_size_t()
    _check(function(*arguments, byref(out), byref(length)), "write out the terminal")
    try:
        return string_at(out, length.value)
    finally:
        lib.free(None, out, length)


def _on_reply(_handle: int, shared: _CallbackData, data: int, length: int) -> None:
    shared.events.append(string_at(data, length))


def _on_bell(handle: int, shared: _CallbackData) -> None:
    shared.events.append(None)
    shared.bells += 1
    if shared.bells == MAX_EFFECTS_PER_KIND:
        # Further bells would be dropped anyway, and each costs a call into Python. `write`
        # installs the callback again when it ends.
        lib.terminal_set(handle, TerminalOption.BELL, None)


def _on_size(handle: int, shared: _CallbackData, out: Any) -> bool:
    cols, rows = _size(handle)
    out[0] = lib.SizeReportSize(rows, cols, *shared.cell_pixels)
    return True


_CALLBACKS = {
    TerminalOption.WRITE_PTY: lib.WritePtyFn(_on_reply),
    TerminalOption.BELL: lib.BellFn(_on_bell),
    TerminalOption.SIZE: lib.SizeFn(_on_size),
}
_WRITER = lib.WriterFn(lambda write, data, length: write(data, length))


class TrackedRow:
    """The first cell of a row, followed as the terminal drops pages or rewraps."""

    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle
        self.close = weakref.finalize(self, lib.tracked_free, handle)
        self.close.atexit = False

    @property
    def row(self) -> int:
        """Counted from the oldest row of history. It is 0 if the row has been dropped."""
        return int(self._point().y)

    @property
    def column(self) -> int:
        return int(self._point().x)

    def _point(self) -> Any:
        point = lib.PointCoordinate()
        lib.tracked_point(self._handle, lib.POINT_TAG_SCREEN, byref(point))
        return point


class GhosttyTerminal:
    """A libghostty-vt terminal. Use it from one thread at a time: long calls release the GIL."""

    def __init__(self, handle: c_void_p) -> None:
        self._open_handle = handle.value
        self._free = weakref.finalize(self, lib.terminal_free, handle)
        # Do not free it at exit, when another thread may still be inside the library.
        self._free.atexit = False
        self._shared = _CallbackData()
        for option, address in {TerminalOption.USERDATA: id(self._shared), **_CALLBACKS}.items():
            _check(lib.terminal_set(handle, option, address), "set a callback")
        self._set(TerminalOption.KITTY_IMAGE_STORAGE_LIMIT, c_uint64(0))
        self._set(TerminalOption.GLYPH_PROTOCOL, c_bool(False))
        self._set(TerminalOption.APC_MAX_BYTES, c_size_t(_MAX_APC_BYTES))
        # A taller screen must not pull rows back from history. A view may hold less history than
        # the model, and would end up with a different screen.
        self._set(TerminalOption.RESIZE_PULL_SCROLLBACK, c_bool(False))
        self._set(TerminalOption.SCROLLBACK_MAX_BYTES, None)

    @classmethod
    def new(cls, cols: int, rows: int) -> Self:
        out = c_void_p()
        _check(lib.terminal_new(None, byref(out), cols, rows), "make a terminal")
        terminal = cls(out)
        terminal._set(TerminalOption.CONTINUATION_MAX_BYTES, c_size_t(MAX_UNFINISHED_BYTES))
        terminal._set(
            TerminalOption.MODE_DEFAULT, lib.TerminalModeConfig(modes.GRAPHEME_CLUSTERING, True)
        )
        # No program can choose this shape, so it stands for "whatever the user chose".
        terminal._set(
            TerminalOption.DEFAULT_CURSOR_STYLE, c_int(lib.TERMINAL_CURSOR_STYLE_BLOCK_HOLLOW)
        )
        terminal._set(TerminalOption.DEFAULT_CURSOR_BLINK, c_bool(False))
        return terminal

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        """Rebuild a terminal from its encoding, which may end after any page of history."""
        decoder, out = c_void_p(), c_void_p()
        _check(lib.decoder_new(None, byref(decoder), encoded, len(encoded)), "decode")
        try:
            for option, value in (
                (lib.SNAPSHOT_DECODER_OPT_MAX_CONTINUATION_BYTES, c_size_t(MAX_UNFINISHED_BYTES)),
                (lib.SNAPSHOT_DECODER_OPT_RETAIN_CONTINUATION, c_bool(True)),
            ):
                _check(lib.decoder_set(decoder, option, byref(value)), "decode")
            _check(lib.decoder_ready(decoder, byref(out)), "decode the screens")
            terminal = cls(out)
            while (result := lib.decoder_next(decoder)) == lib.SUCCESS:
                pass
            if result == lib.OUT_OF_MEMORY:
                _check(result, "decode history")
            return terminal
        finally:
            lib.decoder_free(decoder)

    def encode(self, accept: Callable[[bytes], bool]) -> None:
        """Pass the binary encoding to `accept` in chunks, until it returns False."""
        failure: BaseException | None = None

        def write(data: int, length: int) -> bool:
            nonlocal failure
            try:
                return accept(string_at(data, length))
            except BaseException as error:  # ctypes would only print it, and the encoder go on.
                failure = error
                return False

        result = lib.encode(self._handle, lib.Writer(_WRITER, write))
        if failure is not None:
            raise failure
        if result != lib.IO_ERROR:  # The library's result when `accept` stops it.
            _check(result, "encode the terminal")

    def write(self, data: bytes) -> list[bytes | None]:
        """Parse output. Returns each reply that it caused, and None for each bell, in order."""
        length = len(data)
        write = lib.write_releasing_gil if length > _SHORT_WRITE_BYTES else lib.write_holding_gil
        write(self._handle, data, length)
        shared = self._shared
        if not shared.events:
            return []
        if shared.bells >= MAX_EFFECTS_PER_KIND:
            lib.terminal_set(self._handle, TerminalOption.BELL, _CALLBACKS[TerminalOption.BELL])
        events, shared.events, shared.bells = shared.events, [], 0
        return events

    def resize(self, cols: int, rows: int) -> None:
        _check(lib.resize(self._handle, cols, rows, *self._shared.cell_pixels), "resize")

    def set_cell_pixels(self, cell: tuple[int, int]) -> None:
        self._shared.cell_pixels = cell

    def limit_history_rows(self, rows: int | None) -> None:
        self._set(TerminalOption.SCROLLBACK_MAX_LINES, None if rows is None else c_size_t(rows))

    def limit_history_bytes(self, size: int | None) -> None:
        self._set(TerminalOption.SCROLLBACK_MAX_BYTES, None if size is None else c_size_t(size))

    def track_row(self, y: int) -> TrackedRow:
        """`y` counts from the oldest row of the active screen's history."""
        out, point = c_void_p(), lib.Point(lib.POINT_TAG_SCREEN, lib.PointValue(0, y))
        _check(lib.track(self._handle, point, byref(out)), "track a row")
        return TrackedRow(out)

    def compress(self) -> None:
        mode = lib.TERMINAL_COMPRESSION_MODE_FULL
        _check(lib.compress(self._handle, mode, byref(c_int())), "compress history")

    def text(self, first: int, last: int, *, unwrap: bool) -> str:
        """The text of rows `first` to `last` inclusive. Rows of history have negative numbers."""
        return self.utf8(first, last, unwrap=unwrap).decode(errors="replace")

    def utf8(self, first: int, last: int, *, unwrap: bool) -> bytes:
        start, end = self._grid_ref(0, first), self._grid_ref(self.size[0] - 1, last)
        options = sized(lib.SelectionFormatOptions, unwrap=unwrap, trim=True)
        options.emit = lib.FORMATTER_FORMAT_PLAIN
        options.selection = pointer(sized(lib.Selection, start=start, end=end))
        return _allocated(lib.format_selection, self._handle, None, options)

    def as_output(self, *, settings: bool) -> bytes:
        """Output that redraws the active screen roughly. `settings` adds modes and the cursor."""
        screen = sized(lib.ScreenExtra, cursor=settings, style=settings, kitty_keyboard=settings)
        extra = sized(lib.TerminalExtra, screen=screen)
        extra.modes = extra.scrolling_region = extra.keyboard = settings
        options = sized(lib.FormatterOptions, emit=lib.FORMATTER_FORMAT_VT, extra=extra)
        options.unwrap = not settings
        formatter = c_void_p()
        _check(lib.formatter_new(None, byref(formatter), self._handle, options), "draw")
        try:
            return _allocated(lib.formatter_format, formatter, None)
        finally:
            lib.formatter_free(formatter)

    @property
    def unfinished(self) -> bytes | None:
        """The start of the sequence being parsed, or None if it is too long to remember."""
        try:
            return _allocated(lib.continuation, self._handle, None)
        except GhosttyError:
            return None

    def set_mode(self, number: int, on: bool) -> None:
        self._set(TerminalOption.MODE, lib.TerminalModeConfig(number, on))

    def mode(self, number: int) -> bool:
        return bool(_get(self._handle, TerminalData.MODE, lib.TerminalModeConfig(number)))

    @property
    def size(self) -> tuple[int, int]:
        return _size(self._handle)

    @property
    def cursor(self) -> tuple[int, int]:
        return _get(self._handle, TerminalData.CURSOR_X, c_uint16()), self.cursor_row

    @property
    def cursor_row(self) -> int:
        return _get(self._handle, TerminalData.CURSOR_Y, c_uint16())

    @property
    def pending_wrap(self) -> bool:
        return bool(_get(self._handle, TerminalData.CURSOR_PENDING_WRAP, c_bool()))

    @property
    def at_ground(self) -> bool:
        """True unless the parser is inside an escape sequence or a UTF-8 character."""
        return bool(_get(self._handle, TerminalData.VT_GROUND, c_bool()))

    @property
    def has_failed(self) -> bool:
        """True once the parser could not apply some output, as when memory ran out."""
        return bool(_get(self._handle, TerminalData.VT_PROCESSING_ERROR, c_bool()))

    @property
    def alternate(self) -> bool:
        return bool(_get(self._handle, TerminalData.ACTIVE_SCREEN, c_int()))

    @property
    def history_rows(self) -> int:
        """The number of rows of history above the active screen."""
        return _get(self._handle, TerminalData.SCROLLBACK_ROWS, c_size_t())

    @property
    def history_serial(self) -> int:
        """A number that changes whenever history has grown."""
        out = c_uint64()
        _check(lib.compression_activity(self._handle, byref(out)), "read the terminal")
        return out.value

    @property
    def keyboard_flags(self) -> int:
        return _get(self._handle, TerminalData.KITTY_KEYBOARD_FLAGS, c_uint8())

    def close(self) -> None:
        self._open_handle = None
        self._free()

    @property
    def _handle(self) -> int:
        if self._open_handle is None:
            raise ValueError("the screen is closed")
        return self._open_handle

    def _set(self, option: TerminalOption, value: Any) -> None:
        address = None if value is None else byref(value)
        _check(lib.terminal_set(self._handle, option, address), "set an option")

    def _grid_ref(self, x: int, y: int) -> Any:
        tag = lib.POINT_TAG_ACTIVE if y >= 0 else lib.POINT_TAG_SCREEN
        point = lib.Point(tag, lib.PointValue(x, y if y >= 0 else self.history_rows + y))
        ref = sized(lib.GridRef)
        _check(lib.grid_ref(self._handle, point, byref(ref)), "find a row")
        return ref
