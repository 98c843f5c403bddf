"""The only module that calls libghostty-vt: one terminal, its callbacks and its binary form."""

import weakref
from collections.abc import Callable
from ctypes import (
    byref,
    c_bool,
    c_int,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    pointer,
    string_at,
)
from dataclasses import dataclass, field
from typing import Any, Self

from moorage.screen import library as lib
from moorage.screen.effects import MAX_EFFECTS_PER_KIND
from moorage.screen.library import Data, Option, sized

# The most of an unfinished escape sequence that the library remembers for a snapshot.
MAX_UNFINISHED_BYTES = 8192
# Up to this much output is parsed without letting other threads run.
_LITTLE_BYTES = 1024
_CLUSTERING_MODE = 2027


class NativeError(Exception):
    """The library refused a call."""


def _check(result: int, doing: str) -> None:
    if result != lib.SUCCESS:
        raise NativeError(f"libghostty-vt could not {doing} (error {result})")


@dataclass(slots=True)
class _Inbox:
    """What the callbacks share with a terminal. It points at nothing, so there is no cycle."""

    raised: list[bytes | None] = field(default_factory=list)
    bells: int = 0
    cell: tuple[int, int] = (8, 16)


def _get(handle: int, key: Data, out: Any) -> int:
    _check(lib.terminal_get(handle, key, byref(out)), "read the terminal")
    return int(out.value)


def _size(handle: int) -> tuple[int, int]:
    return _get(handle, Data.COLS, c_uint16()), _get(handle, Data.ROWS, c_uint16())


def _allocated(function: Any, *arguments: Any) -> bytes:
    """Call a function whose last two arguments receive a buffer that it allocates."""
    out, length = c_void_p(), c_size_t()
    _check(function(*arguments, byref(out), byref(length)), "write out the terminal")
    try:
        return string_at(out, length.value)
    finally:
        lib.free(None, out, length)


def _on_reply(_handle: int, inbox: _Inbox, data: int, length: int) -> None:
    inbox.raised.append(string_at(data, length))


def _on_bell(handle: int, inbox: _Inbox) -> None:
    inbox.raised.append(None)
    inbox.bells += 1
    if inbox.bells == MAX_EFFECTS_PER_KIND:
        # The rest of a storm then runs at native speed. `write` listens again afterwards.
        lib.terminal_set(handle, Option.BELL, None)


def _on_size(handle: int, inbox: _Inbox, out: Any) -> bool:
    cols, rows = _size(handle)
    out[0] = lib.SizeReportSize(rows, cols, *inbox.cell)
    return True


_CALLBACKS = {
    Option.WRITE_PTY: lib.WritePtyFn(_on_reply),
    Option.BELL: lib.BellFn(_on_bell),
    Option.SIZE: lib.SizeFn(_on_size),
}
_WRITER = lib.WriterFn(lambda accept, data, length: accept(string_at(data, length)))


class Native:
    """A libghostty-vt terminal. Not for two threads at once: its long calls release the GIL."""

    def __init__(self, handle: c_void_p) -> None:
        self._live = handle.value
        self._free = weakref.finalize(self, lib.terminal_free, handle)
        # At exit another thread may still be inside the library.
        self._free.atexit = False
        self._inbox = _Inbox()
        for option, address in {Option.USERDATA: id(self._inbox), **_CALLBACKS}.items():
            _check(lib.terminal_set(handle, option, address), "set a callback")
        self._set(Option.KITTY_IMAGE_STORAGE_LIMIT, c_uint64(0))
        self._set(Option.GLYPH_PROTOCOL, c_bool(False))
        self._set(Option.APC_MAX_BYTES, c_size_t(64))
        # A view may hold less history than the model, and must still end up with the same screen.
        self._set(Option.RESIZE_PULL_SCROLLBACK, c_bool(False))
        self._set(Option.SCROLLBACK_MAX_BYTES, None)

    @classmethod
    def new(cls, cols: int, rows: int) -> Self:
        out = c_void_p()
        _check(lib.terminal_new(None, byref(out), cols, rows), "make a terminal")
        native = cls(out)
        native._set(Option.CONTINUATION_MAX_BYTES, c_size_t(MAX_UNFINISHED_BYTES))
        native._set(Option.MODE_DEFAULT, lib.TerminalModeConfig(_CLUSTERING_MODE, True))
        # No program can choose this shape, so it stands for "whatever the user chose".
        native._set(Option.DEFAULT_CURSOR_STYLE, c_int(lib.TERMINAL_CURSOR_STYLE_BLOCK_HOLLOW))
        native._set(Option.DEFAULT_CURSOR_BLINK, c_bool(False))
        return native

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        """Rebuild a terminal from its screens and as many pages of history as follow them."""
        decoder, out = c_void_p(), c_void_p()
        _check(lib.decoder_new(None, byref(decoder), encoded, len(encoded)), "decode")
        try:
            for option, value in (
                (lib.SNAPSHOT_DECODER_OPT_MAX_CONTINUATION_BYTES, c_size_t(MAX_UNFINISHED_BYTES)),
                (lib.SNAPSHOT_DECODER_OPT_RETAIN_CONTINUATION, c_bool(True)),
            ):
                _check(lib.decoder_set(decoder, option, byref(value)), "decode")
            _check(lib.decoder_ready(decoder, byref(out)), "decode the screens")
            native = cls(out)
            while lib.decoder_next(decoder) == lib.SUCCESS:
                pass
            return native
        finally:
            lib.decoder_free(decoder)

    def encode(self, accept: Callable[[bytes], bool]) -> None:
        """Hand the binary form to `accept`, screens first, until it returns False."""
        result = lib.encode(self._handle, lib.Writer(_WRITER, accept))
        if result != lib.IO_ERROR:
            _check(result, "encode the terminal")

    def write(self, data: bytes) -> list[bytes | None]:
        """Parse output. Returns what it raised, in order: each reply, and None for a bell."""
        length = len(data)
        (lib.write_much if length > _LITTLE_BYTES else lib.write_little)(self._handle, data, length)
        inbox = self._inbox
        if not inbox.raised:
            return []
        if inbox.bells >= MAX_EFFECTS_PER_KIND:
            lib.terminal_set(self._handle, Option.BELL, _CALLBACKS[Option.BELL])
        raised, inbox.raised, inbox.bells = inbox.raised, [], 0
        return raised

    def resize(self, cols: int, rows: int) -> None:
        _check(lib.resize(self._handle, cols, rows, *self._inbox.cell), "resize")

    def set_cell_pixels(self, cell: tuple[int, int]) -> None:
        self._inbox.cell = cell

    def limit_history_rows(self, rows: int) -> None:
        self._set(Option.SCROLLBACK_MAX_LINES, c_size_t(rows))

    def limit_history_bytes(self, size: int) -> None:
        self._set(Option.SCROLLBACK_MAX_BYTES, c_size_t(size))

    def compress(self) -> None:
        mode = lib.TERMINAL_COMPRESSION_MODE_FULL
        _check(lib.compress(self._handle, mode, byref(c_int())), "compress history")

    def text(self, first: int, last: int, *, unwrap: bool) -> str:
        """Rows of the showing screen, `last` included. History has the negative numbers."""
        start, end = self._find(0, first), self._find(self.size[0] - 1, last)
        options = sized(lib.SelectionFormatOptions, unwrap=unwrap, trim=True)
        options.emit = lib.FORMATTER_FORMAT_PLAIN
        options.selection = pointer(sized(lib.Selection, start=start, end=end))
        text = _allocated(lib.format_selection, self._handle, None, options)
        return text.decode(errors="replace")

    def as_output(self, *, settings: bool) -> bytes:
        """The showing screen by the library's own formatter, with modes and cursor if asked."""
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
        """The sequence that the library is in the middle of; None if it is too long to tell."""
        try:
            return _allocated(lib.continuation, self._handle, None)
        except NativeError:
            return None

    def set_mode(self, number: int, on: bool) -> None:
        self._set(Option.MODE, lib.TerminalModeConfig(number, on))

    def mode(self, number: int) -> bool:
        return bool(_get(self._handle, Data.MODE, lib.TerminalModeConfig(number)))

    @property
    def size(self) -> tuple[int, int]:
        return _size(self._handle)

    @property
    def cursor(self) -> tuple[int, int]:
        handle = self._handle
        return _get(handle, Data.CURSOR_X, c_uint16()), _get(handle, Data.CURSOR_Y, c_uint16())

    @property
    def pending_wrap(self) -> bool:
        return bool(_get(self._handle, Data.CURSOR_PENDING_WRAP, c_bool()))

    @property
    def at_ground(self) -> bool:
        """Not inside a sequence or a character."""
        return bool(_get(self._handle, Data.VT_GROUND, c_bool()))

    @property
    def alternate(self) -> bool:
        return bool(_get(self._handle, Data.ACTIVE_SCREEN, c_int()))

    @property
    def history_rows(self) -> int:
        """Of the screen that is showing."""
        return _get(self._handle, Data.SCROLLBACK_ROWS, c_size_t())

    @property
    def history_serial(self) -> int:
        out = c_uint64()
        _check(lib.compression_activity(self._handle, byref(out)), "read the terminal")
        return out.value

    @property
    def keyboard_flags(self) -> int:
        return _get(self._handle, Data.KITTY_KEYBOARD_FLAGS, c_uint8())

    def close(self) -> None:
        self._live = None
        self._free()

    @property
    def _handle(self) -> int:
        if self._live is None:
            raise ValueError("the screen is closed")
        return self._live

    def _set(self, option: Option, value: Any) -> None:
        address = None if value is None else byref(value)
        _check(lib.terminal_set(self._handle, option, address), "set an option")

    def _find(self, x: int, y: int) -> Any:
        tag = lib.POINT_TAG_ACTIVE if y >= 0 else lib.POINT_TAG_SCREEN
        point = lib.Point(tag, lib.PointValue(x, y if y >= 0 else self.history_rows + y))
        ref = sized(lib.GridRef)
        _check(lib.grid_ref(self._handle, point, byref(ref)), "find a row")
        return ref


def code_point_width(code_point: int) -> int:
    return int(lib.code_point_width(code_point))


def first_cluster(code_points: list[int]) -> tuple[int, int]:
    """How many of the code points share the first cell, and that cell's width."""
    count, width = len(code_points), c_uint8()
    length = lib.grapheme_width((c_uint32 * count)(*code_points), count, byref(width))
    return int(length), width.value
