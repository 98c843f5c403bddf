"""The part of libghostty-vt's C interface that we call, loaded from pyghostty's copy of it.

pyghostty itself is never imported: it parses the whole C header, which costs a process 5 MB and a
third of a second. tests/screen/test_library.py compares these declarations with that header.
"""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint8, c_uint16, c_uint32, c_void_p
from enum import IntEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from moorage.screen.ghostty import VERSION

SUCCESS, OUT_OF_MEMORY, IO_ERROR = 0, -1, -5
FORMATTER_FORMAT_PLAIN, FORMATTER_FORMAT_VT = 0, 1
POINT_TAG_ACTIVE, POINT_TAG_SCREEN = 0, 2
SNAPSHOT_DECODER_OPT_MAX_CONTINUATION_BYTES, SNAPSHOT_DECODER_OPT_RETAIN_CONTINUATION = 0, 1
TERMINAL_COMPRESSION_MODE_FULL = 1
TERMINAL_CURSOR_STYLE_BLOCK_HOLLOW = 3


class TerminalOption(IntEnum):
    """The keys of `terminal_set`."""

    USERDATA = 0
    WRITE_PTY = 1
    BELL = 2
    SIZE = 6
    KITTY_IMAGE_STORAGE_LIMIT = 15
    APC_MAX_BYTES = 19
    DEFAULT_CURSOR_STYLE = 22
    DEFAULT_CURSOR_BLINK = 23
    GLYPH_PROTOCOL = 24
    SCROLLBACK_MAX_BYTES = 27
    SCROLLBACK_MAX_LINES = 28
    CONTINUATION_MAX_BYTES = 31
    MODE_DEFAULT = 33
    MODE = 34
    RESIZE_PULL_SCROLLBACK = 40


class TerminalData(IntEnum):
    """The keys of `terminal_get`."""

    COLS = 1
    ROWS = 2
    CURSOR_X = 3
    CURSOR_Y = 4
    CURSOR_PENDING_WRAP = 5
    ACTIVE_SCREEN = 6
    KITTY_KEYBOARD_FLAGS = 8
    SCROLLBACK_ROWS = 15
    VT_PROCESSING_ERROR = 33
    MODE = 37
    VT_GROUND = 38


def _struct(name: str, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


def _flags(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), c_bool)


def sized(struct: Any, **fields: Any) -> Any:
    """Make an instance of a struct whose first field must hold the struct's size."""
    return struct(ctypes.sizeof(struct), **fields)


ColorRgb = _struct("ColorRgb", r=c_uint8, g=c_uint8, b=c_uint8)
TerminalModeConfig = _struct("TerminalModeConfig", mode=c_uint16, value=c_bool)
SizeReportSize = _struct(
    "SizeReportSize", rows=c_uint16, columns=c_uint16, cell_width=c_uint32, cell_height=c_uint32
)
PointValue = _struct("PointValueS", x=c_uint16, y=c_uint32, _pad=ctypes.c_uint64)
PointCoordinate = _struct("PointCoordinate", x=c_uint16, y=c_uint32)
Point = _struct("PointS", tag=c_int, value=PointValue)
GridRef = _struct("GridRef", size=c_size_t, node=c_void_p, x=c_uint16, y=c_uint16)
Selection = _struct("Selection", size=c_size_t, start=GridRef, end=GridRef, rectangle=c_bool)
_FORMAT = {"size": c_size_t, "emit": c_int, **_flags("unwrap trim")}
SelectionFormatOptions = _struct(
    "TerminalSelectionFormatOptions", **_FORMAT, selection=POINTER(Selection)
)
ScreenExtra = _struct(
    "FormatterScreenExtra",
    size=c_size_t,
    **_flags("cursor style hyperlink protection kitty_keyboard charsets"),
)
TerminalExtra = _struct(
    "FormatterTerminalExtra",
    size=c_size_t,
    **_flags("palette modes scrolling_region tabstops pwd keyboard"),
    screen=ScreenExtra,
)
FormatterOptions = _struct(
    "FormatterTerminalOptions", **_FORMAT, extra=TerminalExtra, selection=c_void_p
)

# The user data of a callback is a Python object, which the caller must keep alive.
WritePtyFn = ctypes.CFUNCTYPE(None, c_void_p, ctypes.py_object, c_void_p, c_size_t)
BellFn = ctypes.CFUNCTYPE(None, c_void_p, ctypes.py_object)
SizeFn = ctypes.CFUNCTYPE(c_bool, c_void_p, ctypes.py_object, POINTER(SizeReportSize))
WriterFn = ctypes.CFUNCTYPE(c_bool, ctypes.py_object, c_void_p, c_size_t)
Writer = _struct("Writer", write=WriterFn, userdata=ctypes.py_object)


def _path() -> str:
    spec = find_spec("pyghostty")
    found = Path(spec.origin).parent.glob("_lib/libghostty-vt.*") if spec and spec.origin else ()
    for path in found:
        return str(path)
    raise ImportError(f"libghostty-vt is missing; install pyghostty=={VERSION}")


# Calls through `_slow` release the GIL, and calls through `_quick` keep it. While other threads are
# busy, getting the GIL back takes far longer than a short call does.
_slow = ctypes.CDLL(_path())
_quick = ctypes.PyDLL(_slow._name)
_P = c_void_p


def _function(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    function = library[f"ghostty_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


terminal_new = _function(_quick, "terminal_new", c_int, _P, _P, c_uint16, c_uint16)
terminal_free = _function(_slow, "terminal_free", None, _P)
terminal_get = _function(_quick, "terminal_get", c_int, _P, c_int, _P)
terminal_set = _function(_quick, "terminal_set", c_int, _P, c_int, _P)
write_holding_gil = _function(_quick, "terminal_vt_write", None, _P, c_char_p, c_size_t)
write_releasing_gil = _function(_slow, "terminal_vt_write", None, _P, c_char_p, c_size_t)
resize = _function(_slow, "terminal_resize", c_int, _P, c_uint16, c_uint16, c_uint32, c_uint32)
compress = _function(_slow, "terminal_compress", c_int, _P, c_int, _P)
compression_activity = _function(_quick, "terminal_compression_activity", c_int, _P, _P)
continuation = _function(_quick, "terminal_continuation_alloc", c_int, _P, _P, _P, _P)
grid_ref = _function(_quick, "terminal_grid_ref", c_int, _P, Point, _P)
track = _function(_quick, "terminal_grid_ref_track", c_int, _P, Point, _P)
tracked_point = _function(_quick, "tracked_grid_ref_point", c_int, _P, c_int, _P)
tracked_free = _function(_quick, "tracked_grid_ref_free", None, _P)
format_selection = _function(
    _slow, "terminal_selection_format_alloc", c_int, _P, _P, SelectionFormatOptions, _P, _P
)
formatter_new = _function(_quick, "formatter_terminal_new", c_int, _P, _P, _P, FormatterOptions)
formatter_format = _function(_slow, "formatter_format_alloc", c_int, _P, _P, _P, _P)
formatter_free = _function(_quick, "formatter_free", None, _P)
encode = _function(_slow, "snapshot_encode", c_int, _P, Writer)
decoder_new = _function(_quick, "snapshot_decoder_new_buf", c_int, _P, _P, c_char_p, c_size_t)
decoder_set = _function(_quick, "snapshot_decoder_set", c_int, _P, c_int, _P)
decoder_ready = _function(_slow, "snapshot_decoder_ready", c_int, _P, _P)
decoder_next = _function(_slow, "snapshot_decoder_next", c_int, _P)
decoder_free = _function(_quick, "snapshot_decoder_free", None, _P)
free = _function(_quick, "free", None, _P, _P, c_size_t)
code_point_width = _function(_quick, "unicode_codepoint_width", c_uint8, c_uint32)
grapheme_width = _function(_quick, "unicode_grapheme_width", c_size_t, _P, c_size_t, _P)
default_palette = _function(_quick, "color_palette_default", None, _P)
