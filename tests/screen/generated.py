"""Seeded streams that use every sequence either emulator knows, on screens small enough that
edges, margins and wraps meet all the time."""

from itertools import groupby, pairwise
from random import Random

from tests.screen.judge import Stream


def _words(*lines):
    return " ".join(lines).split()


TEXTS = [
    *_words("a bc defgh ijklmnopqrstu lqkx# é ─│ 中 文字 🚀 🫠 ⚠ ☝ ⌚ 🇯 🇯🇵 👍🏽 🏽 क्षि กำ"),
    *_words("👩\u200d👩\u200d👧 ⚠\ufe0f ⌚\ufe0e 1\ufe0f\u20e3"),
    *"  \u0301\u200d\ufe0f\ufe0e\u200b\xad\ufeff\u1100\u1161\u11a8\u0915\u094d\u093f\u0600",
]
CONTROLS = ["\r\n", "\r\n", "\r\n", *"\r\n\b\t\v\f\x0e\x0f\0\x7f\x18\a\x85"]
ESCAPES = _words("7 8 7 8 D E M M H N O n o = > (0 (B (B (A )0 *0 +A )B V W #8 c Z (K %G ~")
STYLES = [
    *_words(
        "0 0 0 0 1 2 3 4 5 6 7 8 9 21 22 23 24 25 27 28 29 39 49 53 55 59 31 42 44 95 103",
        "4:0 4:3 4:9 4:1:2 1:2 38;5;208 48;5;3 38:5:9 48;2;1;2;3 38:2::4:5:6 48:2:0:0:0",
        "58;5;1 58:2::7:8:9 38;5 38;2;1 38:2:1:2:3:4:5 48;5;300 38 38;7 221",
    ),
    "",
]
MODES = [
    *(1, 3, 5, 6, 6, 7, 7, 9, 12, 25, 40, 45, 47, 66, 69, 1000, 1002, 1003, 1004, 1005, 1006),
    *(1015, 1016, 1045, 1047, 1048, 1049, 1049, 2004, 2026, 2027, 2031, 2048),
]
STRINGS = [
    *("]8;;https://a.example/1", "]8;id=x;https://a.example/2", "]8;;", "]8;;", "]8;id=;é"),
    *("]2;títle", "]133;A", "]133;A;k=s", "]133;B", "]133;C", "]133;D;1", "]633;A", "]9;hello"),
    *("]4;1;#123456", "]4;200;rgb:1/22/3;7;?", "]10;#abc", "]11;?", "]12;rgb:11/22/33", "]104"),
    *("]104;1", "]110", "]112", "]52;c;aGk=", "]7770;begin", "]7770;cursor;1;1;1", "]66;w=2;a"),
    *("P$qm", "P+q544e", "Pq#0;2é", "_Gi=1,a=q;AAAA", "^private"),
]
OTHER_SEQUENCES = [
    *("!p", "s", "u", "4h", "4l", "4l", "20h", "20l", "r", "r", "?5W", "3g", "6n", "?6n", "c"),
    *("?7s", "?7r", "?u", ">4;2m", "22t", "23t", "18t", "?2026$p", "1$}", "0$}", "0$}", "22J"),
    *('1"q', '0"q', "2;5s", "1;2;3H", "1:2A", "?1;1049;25h", "1;" * 30 + "m", "2 @", "2'}"),
]
HARD = _words(
    "☝\u200d👩 ⚠\u0301\ufe0f \x1b[99;99H \x1b[1;2r \x1b[2;3r \x1b[?47h \x1b[1m \x1b]8;;link\a"
)


def _number(random):
    return random.choice(["", "", *_words("0 1 1 2 2 3 4 5 7 11 99 2;")])


def _size(random):
    return random.randint(2, 14), random.randint(1, 7)


def _token(random):
    pick, number = random.choice, _number(random)
    makers = {
        lambda: pick(TEXTS): 30,
        lambda: pick(CONTROLS): 10,
        lambda: f"\x1b{pick(ESCAPES)}": 5,
        lambda: f"\x1b[{number};{_number(random)}{pick('HHHfr')}": 7,
        lambda: f"\x1b[{number}{pick('@ABCDEFGIJKKLMPSTWXZ`abdegjk')}": 15,
        lambda: f"\x1b[?{number}{pick('JK')}": 1,
        lambda: f"\x1b[{';'.join(random.choices(STYLES, k=random.randint(1, 3)))}m": 10,
        lambda: f"\x1b[?{pick(MODES)}{pick('hl')}": 7,
        lambda: f"\x1b[{pick('<=>>')}{number}{pick(['', '', ';2', ';3'])}u": 1,
        lambda: f"\x1b[{number} q": 1,
        lambda: f"\x1b[{pick(OTHER_SEQUENCES)}": 4,
        lambda: f"\x1b{pick(STRINGS)}" + pick(["\x1b\\", "\x1b\\", "\a\x18", "\x18"]): 5,
    }
    return random.choices(list(makers), list(makers.values()))[0]().encode()


def _disguised(random, token):
    """With what a parser skips or runs inside a sequence, or begun inside another."""
    at = random.randint(0, len(token))
    if token[:2] in (b"\x1b[", b"\x1b]") and random.random() < 0.3:
        inside = random.choice([b"", b"[1", b"(", b"_a", b"P1<", b"^\xc4\x98"])
        return b"\x1b" + inside + bytes([token[1] + 0x40]) + token[2:]
    return token[:at] + random.choice([b"\0", b"\n", b"\b\xe1", b"\xff", b"0" * 200]) + token[at:]


def generated_stream(seed):
    """One in four also has broken sequences and broken UTF-8, and another has odd spellings."""
    random = Random(seed)
    steps = []
    for _ in range(random.randint(10, 150)):
        if random.random() < 0.03:
            steps.append(_size(random))
        elif seed % 4 == 0 and random.random() < 0.1:
            token = _token(random)
            steps.append(token[: random.randint(0, len(token))] + random.randbytes(1))
        elif seed % 4 == 1 and random.random() < 0.3:
            steps.append(_disguised(random, _token(random)))
        else:
            steps.append(_token(random))
    return Stream(_size(random), _in_long_reads(steps) if seed % 5 == 0 else steps)


def _in_long_reads(steps):
    groups = groupby(steps, key=type)
    return [
        step for kind, group in groups for step in ([b"".join(group)] if kind is bytes else group)
    ]


def mangled_stream(seed):
    """Far longer, with any byte changed here and there, and much of what the library finds hard."""
    random = Random(seed)

    def output():
        tokens = (
            _token(random) if random.random() < 0.9 else random.choice(HARD).encode()
            for _ in range(random.randint(1, 150))
        )
        data = bytearray(b"".join(tokens))
        for _ in range(len(data) // 25 * (seed % 2)):
            at = random.randrange(len(data))
            data[at : at + random.randint(0, 1)] = [random.randrange(random.choice([0x80, 0x100]))]
        return bytes(data)

    steps = [output() if random.random() < 0.7 else _size(random) for _ in range(12)]
    return Stream(_size(random), steps)


def smallest(stream, cuts, fails):
    """Drops steps and cuts for as long as `fails(stream, cuts)`."""

    def apart(steps):
        before = (steps[:at] for at, step in enumerate(steps) if step is None)
        *starts, whole = (Stream(stream.size, list(filter(None, s))) for s in (*before, steps))
        return whole, sorted({len(start) for start in starts})

    edges = pairwise([0, *sorted(cuts), len(stream)])
    steps = [step for edge in edges for step in (*stream.between(*edge), None)][:-1]
    chunk = len(steps) // 2
    while chunk:
        before = len(steps)
        for at in reversed(range(0, before, chunk)):
            shorter = steps[:at] + steps[at + chunk :]
            steps = shorter if fails(*apart(shorter)) else steps
        if chunk > 1 or len(steps) == before:
            chunk //= 2
    return apart(steps)
