"""Normalizes keyboard input for code that watches it. Programs still get the original bytes.

With the kitty keyboard protocol, which agents and fish turn on, or with xterm's modifyOtherKeys, a
key such as ctrl-c arrives as an escape sequence. The numbers in it vary with the layout and with
Num Lock.
"""

import re
import sys

# A bracketed paste, which may be cut off at the end of the data.
PASTE = rb"\x1b\[200~(?s:.*?)(?:\x1b\[201~|\Z)"
_CODES = rb"[0-9:]{0,100}"
# A key in the kitty protocol's form, or in that of modifyOtherKeys.
ENCODED_KEY = rb"\x1b\[(?:(?P<kitty>%b(?:;%b){0,2})u|27;(?P<xterm>%b;%b)~)" % ((_CODES,) * 4)
# Input that is not a key press: a focus report, a mouse report, or a key's release.
_REPORT = rb"\x1b\[(?:[IO]|<[0-9;]*[Mm]|M(?s:...)|[0-9:]*;[0-9]*:3[u~A-Z])"
_TOKEN = re.compile(rb"%b|(?P<report>%b)|%b" % (PASTE, _REPORT, ENCODED_KEY))

# The Escape key keeps its kitty form, since a bare ESC would read as Alt with the next key.
ESCAPE = b"\x1b[27u"

_SHIFT, _CTRL, _LOCKS = 1, 4, 64 | 128
_KEYPAD_ENTER = 57414
_FUNCTIONAL_KEYS = range(57344, 63744)
_MODIFIER_KEYS = frozenset([*range(57358, 57361), *range(57441, 57455)])

# Letters of other scripts, row by row, under the keys that have their places on a US keyboard. An
# outer terminal reports that key itself only if the program asked for alternate keys.
_US_KEYS = "qwertyuiop[]asdfghjklzxcvbnm"
_LAYOUTS = (
    "йцукенгшщзхъфывапролдячсмить",  # Russian
    "           ї і              ",  # Where Ukrainian differs
    " ςερτυθιοπ  ασδφγηξκλζχψωβνμ",  # Greek
    "  קראטוןםפ  שדגכעיחלךזסבהנמצ",  # Hebrew
    "ضصثقفغعهخحجدشسيبلاتنمئءؤر ىة",  # Arabic
    "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ",  # Korean
)
_US_KEY_OF = {
    ord(letter): ord(key) for row in _LAYOUTS for letter, key in zip(row, _US_KEYS, strict=True)
}


def plain_keys(data: bytes) -> bytes:
    """Turn encoded text, Enter and control keys into their usual bytes, and drop reports."""
    return _TOKEN.sub(_normalize_token, data) if b"\x1b" in data else data


def _normalize_token(token: re.Match[bytes]) -> bytes:
    if token["kitty"]:
        key, modifiers, text = map(_numbers, (token["kitty"] + b";;").split(b";")[:3])
    elif token["xterm"]:
        (modifiers, key), text = map(_numbers, token["xterm"].split(b";")), [0]
    else:
        return b"" if token["report"] else token[0]
    if key[0] in _MODIFIER_KEYS:
        return b""
    return _legacy_bytes(key, (max(modifiers[0], 1) - 1) & ~_LOCKS, text) or token[0]


def _legacy_bytes(key: list[int], held_modifiers: int, text: list[int]) -> bytes | None:
    """The bytes that a key sends without either protocol. None if it has no simple form."""
    code, shifted, in_us_layout = (*key, 0, 0)[:3]
    if held_modifiers == _CTRL:
        letter = code if code < 0x80 else in_us_layout or _US_KEY_OF.get(code, 0)
        return bytes([letter & 0x1F]) if 0x40 <= letter < 0x7F else None
    if not held_modifiers and code in (13, _KEYPAD_ENTER, 27):
        return ESCAPE if code == 27 else b"\r"
    codes = text if any(text) else [shifted if held_modifiers and shifted else code]
    if held_modifiers & ~_SHIFT or any(c > sys.maxunicode or c in _FUNCTIONAL_KEYS for c in codes):
        return None
    typed = "".join(map(chr, codes))
    return typed.encode() if typed.isprintable() else None


def _numbers(field: bytes) -> list[int]:
    return [int(number or 0) for number in field.split(b":")]


# An earlier name, kept for the programs that import it.
SPELLED_KEY = ENCODED_KEY
