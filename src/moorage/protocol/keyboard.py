"""One spelling for each key, for code that watches input. Programs get it unchanged. Pure.

With the kitty keyboard protocol, which agents and fish ask for, or xterm's modifyOtherKeys, ctrl-c
is an escape sequence. Its numbers vary with the layout and with the state of Num Lock.
"""

import re
import sys

PASTE = rb"\x1b\[200~(?s:.*?)(?:\x1b\[201~|\Z)"
_CODES = rb"[0-9:]{0,100}"
SPELLED_KEY = rb"\x1b\[(?:(?P<kitty>%b(?:;%b){0,2})u|27;(?P<xterm>%b;%b)~)" % ((_CODES,) * 4)
# Focus, the mouse, and the release of a key.
_REPORT = rb"\x1b\[(?:[IO]|<[0-9;]*[Mm]|M(?s:...)|[0-9:]*;[0-9]*:3[u~A-Z])"
_TOKEN = re.compile(rb"%b|(?P<report>%b)|%b" % (PASTE, _REPORT, SPELLED_KEY))

# It keeps this form: a bare one would join the next key, as alt.
ESCAPE = b"\x1b[27u"

_SHIFT, _CTRL, _LOCKS = 1, 4, 64 | 128
_KEYPAD_ENTER = 57414
_FUNCTIONAL_KEYS = range(57344, 63744)
_MODIFIER_KEYS = frozenset([*range(57358, 57361), *range(57441, 57455)])


def plain_keys(data: bytes) -> bytes:
    """Text, Enter and control keys as their usual bytes. What is no key press is left out."""
    return _TOKEN.sub(_plain, data) if b"\x1b" in data else data


def _plain(token: re.Match[bytes]) -> bytes:
    if token["kitty"]:
        key, modifiers, text = map(_numbers, (token["kitty"] + b";;").split(b";")[:3])
    elif token["xterm"]:
        (modifiers, key), text = map(_numbers, token["xterm"].split(b";")), [0]
    else:
        return b"" if token["report"] else token[0]
    if key[0] in _MODIFIER_KEYS:
        return b""
    return _pressed(key, (max(modifiers[0], 1) - 1) & ~_LOCKS, text) or token[0]


def _pressed(key: list[int], held: int, text: list[int]) -> bytes | None:
    code, shifted, in_us_layout = (*key, 0, 0)[:3]
    if held == _CTRL:
        letter = code if code < 0x80 else in_us_layout
        return bytes([letter & 0x1F]) if 0x40 <= letter < 0x7F else None
    if not held and code in (13, _KEYPAD_ENTER, 27):
        return ESCAPE if code == 27 else b"\r"
    codes = text if any(text) else [shifted if held and shifted else code]
    if held & ~_SHIFT or any(c > sys.maxunicode or c in _FUNCTIONAL_KEYS for c in codes):
        return None
    typed = "".join(map(chr, codes))
    return typed.encode() if typed.isprintable() else None


def _numbers(field: bytes) -> list[int]:
    return [int(number or 0) for number in field.split(b":")]
