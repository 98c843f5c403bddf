"""Rewrites oddly spelled escape sequences, so that the sequence filter need know only one spelling.

Inside a sequence, libghostty-vt runs control bytes, skips high bytes, takes an 8-bit control as the
start of another sequence, and reads any number of digits. So `CSI ? NUL 69 h` sets mode 69, which
the filter must prevent.

The odd start stays in the output, so that its control bytes still run. The plain spelling follows
it, and its ESC makes the parser start again: `CSI ? NUL 69 CSI ? 69 h`.
"""

import re

# Room for the most parameters that the library acts on, each at its largest.
MAX_PARAMETER_BYTES = 150

_ESC = b"\x1b"
_MAX_NUMBER = 0xFFFF
# Inside a sequence, these bytes neither end it nor become part of it.
_SKIPPED = bytes({*range(0x20), *range(0xA0, 0x100)} - {0x18, 0x1A, 0x1B})
# The body of an SOS, PM or APC string. Nothing in it has any effect.
_STRING = rb"[X^_][^\x18\x1a\x1b\x80-\x9f]*+"
_PARTS = {b"most": MAX_PARAMETER_BYTES, b"string": _STRING, b"skipped": re.escape(_SKIPPED)}
# The start of a sequence, and then a byte that neither ends nor cancels it.
_ODD = re.compile(
    rb"\x1b(?:[\[P][ -?]{0,%(most)d}+[^@-~\x18\x1a\x1b]"
    rb"|(?:%(string)b|[ -/]{0,%(most)d}+)[^0-~\x18\x1a\x1b])" % _PARTS
)
# All that follows the ESC of a sequence, however it is spelled, up to its final byte.
_AFTER_ESC = re.compile(
    rb"[%(skipped)b]*+(?:[\[P][ -?%(skipped)b]*+|%(string)b|[ -/%(skipped)b]*+)" % _PARTS
)
_PLAIN_START = re.compile(rb"\x1b(?:[\[P][ -?]*+|(?P<string>%(string)b)|[ -/]*+)" % _PARTS)
# Six digits are enough to tell whether a number is over _MAX_NUMBER.
_LONG_NUMBER = re.compile(rb"0*([0-9]{6})[0-9]*")


def respell(output: bytes, first: int) -> bytes:
    """Respell the sequences from offset `first` on. Bytes before the first odd one do not move."""
    if (odd := _ODD.search(output, first)) is None:
        return output
    data, plain, at = bytearray(output), bytearray(), 0
    while odd:
        plain += data[at : odd.start()]
        at = odd.start() + 1
        while start := _AFTER_ESC.match(data, at):
            plain += _ESC + start[0] + _ESC + _plain(start[0])
            at = start.end()
            if at == len(data) or not 0x80 <= data[at] < 0xA0:
                break
            data[at] -= 0x40  # An 8-bit control means ESC and then this byte.
        odd = _ODD.search(output, at)
    return bytes(plain + data[at:])


def unfinished_start(plain: bytes, last_escape: int) -> bytes:
    """The start of the sequence that respelled output ends in, if any, without a string's body."""
    if (start := _PLAIN_START.fullmatch(plain, last_escape)) is None:
        return b""
    return start[0][:2] if start["string"] else start[0]


def _plain(start: bytes) -> bytes:
    start = start.translate(None, _SKIPPED)
    start = _LONG_NUMBER.sub(lambda digits: b"%d" % min(int(digits[1]), _MAX_NUMBER), start)
    return start[:MAX_PARAMETER_BYTES]
