"""Writes the views' model.json: what they must know of the screen model to agree with it.

libghostty-vt does not export its Unicode tables, so this script works them out by probing. Code
points that behave alike in every probe form a class. Clusters that behave alike whatever follows
them form one state of an automaton.
"""

import json
from itertools import product
from pathlib import Path

from moorage.screen import colors
from moorage.screen.filter import interpreter, sequence_filter
from moorage.screen.ghostty import lead_in, sequence_workarounds
from moorage.screen.ghostty.tables import code_point_width, first_cluster
from moorage.screen.snapshot import paint

TARGET = Path(__file__).parent.parent / "web/src/terminal/xterm/emulator/model.json"
# In place of a next state: the code point starts a new cluster, or it is ignored.
BREAKS, DROPPED = -1, -2

LETTER, JOINER, TEXT_STYLE, EMOJI_STYLE = 0x101, 0x200D, 0xFE0E, 0xFE0F
EMOJI, WATCH, POINTING, SKIN_TONE, REGION = 0x1F680, 0x231A, 0x261D, 0x1F3FB, 0x1F1E6
LEAD, VOWEL, TRAIL = 0x1100, 0x1161, 0x11A8  # Hangul
CONSONANT, VIRAMA, PREPENDED = 0x915, 0x94D, 0x600

# Each probe is what to put before and after a code point, to see how it clusters.
PROBES = [
    ([], [LETTER]),
    ([], [VOWEL]),
    ([], [TRAIL]),
    ([], [TEXT_STYLE]),
    ([], [EMOJI_STYLE]),
    ([], [SKIN_TONE]),
    ([], [CONSONANT]),
    ([CONSONANT, VIRAMA], []),
    ([PREPENDED], []),
    ([LEAD], []),
    ([VOWEL], []),
    ([REGION], []),
    ([EMOJI, JOINER], []),
]
# Further probes for combining marks, which join any letter.
MARK_PROBES = [
    ([WATCH], []),
    ([POINTING], []),
    ([POINTING], [SKIN_TONE]),
    ([EMOJI], [EMOJI]),
    ([EMOJI], [JOINER, EMOJI]),
    ([CONSONANT], [CONSONANT]),
    ([CONSONANT], [VIRAMA, CONSONANT]),
]
# Outside these ranges are only ideographs and unassigned or private code points. They differ in
# nothing but width.
PROBED = (range(0x20000), range(0xE0000, 0xE1000))


def behaviour(code_point):
    joins = first_cluster([LETTER, code_point])[0] == 2
    probes = PROBES + MARK_PROBES if joins else PROBES
    outcomes = [first_cluster([*before, code_point, *after]) for before, after in probes]
    return code_point_width(code_point), *outcomes


def classes():
    """Return a flat list of each range's start and class, and an example of each class."""
    numbers, examples, ranges, by_width = {}, [], [], {}
    for code_point in range(0x110000):
        if code_point in PROBED[0] or code_point in PROBED[1]:
            key = behaviour(code_point)
        elif (key := by_width.get(width := code_point_width(code_point))) is None:
            key = by_width[width] = behaviour(code_point)
        if key not in numbers:
            numbers[key] = len(examples)
            examples.append(code_point)
        if not ranges or ranges[-1] != numbers[key]:
            ranges += (code_point, numbers[key])
    return ranges, examples


def drops(cluster, code_point):
    """A variation selector is ignored if text style and emoji style give the same width."""
    text, emoji = (first_cluster([*cluster, style])[1] for style in (TEXT_STYLE, EMOJI_STYLE))
    return code_point in (TEXT_STYLE, EMOJI_STYLE) and text == emoji


def automaton(examples):
    """Return the first state for each class, and each state's width and transitions."""
    endings = [(), *product(examples), *product(examples, examples)]
    numbers, clusters = {}, []

    def state(cluster):
        outcomes = (first_cluster([*cluster, *ending]) for ending in endings)
        key = tuple((length - len(cluster), width) for length, width in outcomes)
        if key not in numbers:
            numbers[key] = len(clusters)
            clusters.append(cluster)
        return numbers[key]

    def step(cluster, code_point):
        if first_cluster([*cluster, code_point])[0] == len(cluster):
            return BREAKS
        return DROPPED if drops(cluster, code_point) else state([*cluster, code_point])

    starts = [state([code_point]) for code_point in examples]
    # `clusters` grows during this loop, until no new state turns up.
    states = [
        {"width": first_cluster(cluster)[1], "next": [step(cluster, each) for each in examples]}
        for cluster in clusters
    ]
    return starts, states


def generate():
    ranges, examples = classes()
    starts, states = automaton(examples)
    tables = {
        "HINT_COMMAND": paint.HINT_COMMAND,
        "COLOR_COMMANDS": sorted(map(int, colors.COMMANDS)),
        "MAX_COLOR_BYTES": colors.MAX_COLOR_BYTES,
        "MAX_OSC_BYTES": sequence_filter.MAX_OSC_BYTES,
        "MAX_LINK_BYTES": sequence_workarounds.MAX_LINK_BYTES,
        "MAX_LEAD_IN_ROWS": lead_in.MAX_LEAD_IN_ROWS,
        "MAX_REPEAT": interpreter.MAX_REPEAT,
        "SOFT_RESET": sequence_workarounds.SOFT_RESET.decode(),
        "CLASS_WIDTHS": [code_point_width(code_point) for code_point in examples],
        "CLASS_RANGES": ranges,
        "CLUSTER_STARTS": starts,
        "CLUSTER_STATES": states,
    }
    lines = (f'  "{name}": {json.dumps(value, separators=",:")}' for name, value in tables.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    TARGET.write_text(generate())
