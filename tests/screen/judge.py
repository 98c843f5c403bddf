"""The cut test: headless xterm.js, set up as views are, says whether a snapshot is exact."""

import base64
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from moorage.screen import Screen, Theme

WEB = Path(__file__).parents[2] / "web"
HISTORY = 20_000
THEME = Theme("#d0d1d2", "#101112", "#f0f1f2", tuple(f"#{n:02x}8040" for n in range(16)))
# In a list of steps: describe the terminal as it is now.
LOOK = None


def new_screen(cols=20, rows=4, output=b"", history=HISTORY):
    screen = Screen(cols, rows, history=history, theme=THEME)
    screen.feed(output)
    return screen


@dataclass
class Stream:
    """A step is output, or a new size as a pair."""

    size: tuple[int, int]
    steps: list[bytes | tuple[int, int]]

    def __len__(self):
        return sum(len(step) if isinstance(step, bytes) else 1 for step in self.steps)

    def between(self, start, end):
        """The steps from one offset to another. A resize counts as one byte."""
        steps, at = [], 0
        for step in self.steps:
            if isinstance(step, bytes):
                steps += filter(None, [step[max(0, start - at) : max(0, end - at)]])
            elif start <= at < end:
                steps.append(step)
            at += len(step) if isinstance(step, bytes) else 1
        return steps


def run(screen, steps):
    """Returns whether a view with no history could follow them."""
    followed = True
    for step in steps:
        if isinstance(step, bytes):
            screen.feed(step)
        else:
            followed &= screen.resize(*step)
    return followed


def reloaded(screen, history=HISTORY):
    saved = screen.save()
    screen.close()
    return Screen.load(saved, history=history, theme=THEME)


class Judge:
    def __init__(self, folder):
        bundle = folder / "judge.mjs"
        bundler = [WEB / "node_modules/.bin/rolldown", "tools/judge.ts", "--platform", "node"]
        subprocess.run([*bundler, "--file", bundle], cwd=WEB, check=True, capture_output=True)
        self.process = subprocess.Popen(
            ["node", bundle], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def close(self):
        self.process.stdin.close()
        self.process.stdout.close()
        self.process.wait()

    def play(self, plays, stock=False):
        """For each (size, steps), the description at each LOOK. A number limits history."""
        request = [
            {"size": size, "steps": [_encoded(step) for step in steps], "stock": stock}
            for size, steps in plays
        ]
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())

    def view(self, size, *steps, stock=False):
        return self.play([(size, [*steps, LOOK])], stock)[0][-1]

    def faults(self, stream, cuts, history=None, stock=False):
        """What differs, at each cut and at the end, between a watched view and a revealed one.

        The model is saved and loaded at each cut, so its stored form is judged too. A view without
        history is judged up to a resize at which the host would replace it.
        """
        screen = new_screen(*stream.size)
        watched, revealed, start = [screen.snapshot()], [], 0
        cuts, replaced_before = sorted(cuts), 0
        for cut in cuts:
            steps = stream.between(start, cut)
            replaced_before = replaced_before if run(screen, steps) else cut
            screen = reloaded(screen)
            watched += [*steps, LOOK]
            rest = stream.between(cut, len(stream))
            revealed.append((screen.size, [screen.snapshot(history), LOOK, *rest, LOOK]))
            start = cut
        if not run(screen, stream.between(start, len(stream))):
            replaced_before = len(stream)
        uncut = [watched[0], *stream.steps, LOOK]
        plays = [(stream.size, uncut), (stream.size, watched), *revealed]
        (whole,), at_cuts, *outcomes = self.play(plays, stock)

        faults = [] if stock else [f"uncut: {fault}" for fault in _against_model(whole, screen)]
        for cut, expected, (at_cut, at_end) in zip(cuts, at_cuts, outcomes, strict=True):
            if at_cut["raised"]:
                faults.append(f"the snapshot at {cut} raised {at_cut['raised']}")
            found = differences(expected, at_cut, history is None)
            faults += (f"at cut {cut}: {fault}" for fault in found)
            if history is None or cut >= replaced_before:
                found = differences(whole, at_end, history is None)
                faults += (f"after cut {cut}: {fault}" for fault in found)
        screen.close()
        return faults


def _encoded(step):
    return base64.b64encode(step).decode() if isinstance(step, bytes) else step


def differences(watched, revealed, with_history=True):
    rows = watched["size"][1]
    for key in sorted((watched.keys() | revealed.keys()) - {"raised", "text"}):
        ours, theirs = watched.get(key), revealed.get(key)
        if key == "primary" and not with_history:
            ours, theirs = ours[-rows:], theirs[-rows:]
        if key == "prompts" and not with_history:
            ours, theirs = ([y for y in marks if y >= 0] for marks in (ours, theirs))
        if ours == theirs:
            continue
        if key in ("primary", "alternate") and len(ours) == len(theirs):
            y = next(y for y, row in enumerate(ours) if row != theirs[y])
            key, ours, theirs = f"{key} row {y}", ours[y], theirs[y]
        yield f"{key} is {str(ours)[:600]} watched and {str(theirs)[:600]} revealed"


def _against_model(view, screen):
    """By the library's own reading of itself, which owes nothing to the snapshot code."""
    shown = "\n".join(row.rstrip(" ") for row in view["text"][-screen.size[1] :]).rstrip("\n")
    text = "\n".join(row.rstrip(" ") for row in screen.text().split("\n")).rstrip("\n")
    if shown != text:
        yield f"the view shows {shown!r} and the model {text!r}"
    if tuple(view["cursor"]) != screen.cursor:
        yield f"the view's cursor is at {view['cursor']} and the model's at {screen.cursor}"
    if replies := [raised for raised in view["raised"] if raised.startswith("reply")]:
        yield f"the view answered {replies}"
