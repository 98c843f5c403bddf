"""Encodes named keys and pasted text as the bytes that a program expects in its current modes.

libghostty-vt has encoders for both, but they send other bytes. Its key encoder sends extended
sequences that the program did not ask for, such as `CSI 109;5 u` for Ctrl+M and `CSI 27;2;13 ~` for
Shift+Enter. Its paste encoder turns CR LF into two line ends and ESC into a space, and lets an
8-bit end marker through.
"""

import re

# A sequence carries the sum of these bits, plus one.
_SHIFT, _ALT, _CTRL = 1, 2, 4
_MODIFIERS = {"shift": _SHIFT, "alt": _ALT, "meta": _ALT, "ctrl": _CTRL, "control": _CTRL}
_MODIFIER = re.compile(rf"({'|'.join(_MODIFIERS)})[-+](?=.)", re.IGNORECASE)
# Flags of the kitty keyboard protocol.
_DISAMBIGUATE, _ALL_AS_ESCAPES, _WITH_TEXT = 1, 8, 16

_ALIASES = {"esc": "escape", "return": "enter", "del": "delete", "pgup": "pageup"}
_ALIASES |= {"pgdn": "pagedown", "page-up": "pageup", "page-down": "pagedown"}
_CHARACTERS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "backspace": "\x7f", "space": " "}
# The final byte of each key's sequence, or for _TILDE_KEYS the number in `CSI number ~`.
_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_PF_KEYS = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_TILDE_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6}
_TILDE_KEYS |= {f"f{n}": code for n, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)}
# What Ctrl makes of the characters outside "@" to "~".
_CONTROL_CODES = {" ": 0, "2": 0, "3": 27, "4": 28, "5": 29, "6": 30, "7": 31, "/": 31, "-": 31}
_CONTROL_CODES |= {"8": 127, "?": 127, "\x7f": 8, "\r": 13, "\t": 9, "\x1b": 27}

_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_PASTE_END_INTRODUCER = re.compile(rb"(?:\x1b\[|\xc2\x9b)(?=0*201~)")


def encode_key(name: str, *, application_cursor: bool, kitty_flags: int) -> bytes:
    """Encode a key such as "a", "enter" or "ctrl-shift-up". Raises ValueError for a bad name."""
    key, modifiers = name, 0
    while prefix := _MODIFIER.match(key):
        modifiers |= _MODIFIERS[prefix[1].lower()]
        key = key[prefix.end() :]
    if len(key) > 1 or modifiers & _CTRL:
        key = _ALIASES.get(key.lower(), key.lower())
    kitty = bool(kitty_flags & (_DISAMBIGUATE | _ALL_AS_ESCAPES))
    suffix = f";{modifiers + 1}" if modifiers else ""
    if kitty and key == "f3":
        # The kitty protocol avoids F3's usual form, which looks like a cursor position report.
        return f"\x1b[13{suffix}~".encode()
    if key in _TILDE_KEYS:
        return f"\x1b[{_TILDE_KEYS[key]}{suffix}~".encode()
    if final := _CURSOR_KEYS.get(key) or _PF_KEYS.get(key):
        if modifiers:
            return f"\x1b[1{suffix}{final}".encode()
        single_shift = not kitty and (application_cursor or key in _PF_KEYS)
        return f"\x1b{'O' if single_shift else '['}{final}".encode()
    if key not in _CHARACTERS and not (len(key) == 1 and key.isprintable()):
        raise ValueError(
            f"{name!r} is not a key; use a character or a name such as enter, escape, tab, up, "
            "pageup or f5, after any of ctrl-, alt- and shift-"
        )
    character = _CHARACTERS.get(key, key)
    if kitty:
        return _kitty_form(character, modifiers, kitty_flags).encode()
    return _legacy_form(character, modifiers).encode()


def _kitty_form(character: str, modifiers: int, flags: int) -> str:
    if character != character.lower():
        character, modifiers = character.lower()[0], modifiers | _SHIFT
    types_text = character.isprintable() and not modifiers & ~_SHIFT
    if not flags & _ALL_AS_ESCAPES and (types_text or (character != "\x1b" and not modifiers)):
        return _legacy_form(character, modifiers)
    if types_text and flags & _WITH_TEXT:
        return (
            f"\x1b[{ord(character)};{modifiers + 1};{ord(_legacy_form(character, modifiers)[0])}u"
        )
    return f"\x1b[{ord(character)}{f';{modifiers + 1}' if modifiers else ''}u"


def _legacy_form(character: str, modifiers: int) -> str:
    if modifiers & _SHIFT and character == "\t":
        character = "\x1b[Z"
    elif modifiers & _SHIFT and character == "\r":
        # Agents take a line feed for "new line, do not submit", and shells take it for Enter.
        character = "\n"
    elif modifiers & _CTRL and character in _CONTROL_CODES:
        character = chr(_CONTROL_CODES[character])
    elif modifiers & _CTRL and "@" <= character <= "~":
        character = chr(ord(character) & 0x1F)
    elif modifiers & _SHIFT:
        character = character.upper()
    return "\x1b" + character if modifiers & _ALT else character


def encode_paste(text: bytes, *, bracketed: bool) -> bytes:
    text = text.replace(b"\r\n", b"\r").replace(b"\n", b"\r")
    if not bracketed:
        return text
    # An end marker in the text would end the paste early. It is replaced rather than removed,
    # because removing one could join its neighbours into another.
    return _PASTE_START + _PASTE_END_INTRODUCER.sub("␛[".encode(), text) + _PASTE_END
