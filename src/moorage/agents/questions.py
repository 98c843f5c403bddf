"""Tells one question of an agent from the next, while the agent stays `waiting`. Pure."""

import hashlib
import math
import re
from collections.abc import Sequence

from moorage.agents.keystrokes import Keystroke
from moorage.agents.patterns import last_match
from moorage.protocol.agents import Choice

# A dialog that is still shown this long after the agent's reaction to an answer is a new one with
# the same words. An agent that reports its state gets longer, since it normally reports a new
# question itself, and its first output may be only a blinking mark.
ASKED_AGAIN_SECONDS, REPORTED_ASKED_AGAIN_SECONDS = 1.5, 5.0

# Line breaks, frames and spinners change when a dialog is redrawn.
_LAYOUT = re.compile(r"[^\w!-~]")
_AGREES = re.compile(r"(?i)(yes|allow|always|approve|accept|proceed)\b")


def agrees(choice: Choice, limit_choice: str) -> bool:
    """True if the choice lets the turn go on. `limit_choice` is the profile's."""
    return bool(_AGREES.match(choice.label) or last_match(limit_choice, choice.label))


def question_id(since: float, text: str, choices: Sequence[Choice]) -> str:
    """Names a question by when it came and by all that the user is shown of it."""
    parts = [repr(since), text, *(choice.label + choice.detail for choice in choices)]
    shown = "\n".join(_LAYOUT.sub("", part) for part in parts)
    return hashlib.sha256(shown.encode()).hexdigest()[:8]


class OpenQuestion:
    """What has been seen of one question, and whether it has had an answer."""

    def __init__(self) -> None:
        self.asked_again_at = math.inf
        self.said_yes = False
        self._answered_at = math.inf
        self._words = {"dialog": "", "report": ""}

    def on_key(self, stroke: Keystroke, now: float, *, has_choices: bool) -> None:
        if stroke.kind != "submit":
            self.said_yes = stroke.text.lower() == "y"
        is_shortcut = has_choices and stroke.kind == "text" and len(stroke.text) == 1
        if is_shortcut or stroke.kind in ("submit", "interrupt"):
            self._answered_at, self.asked_again_at = now, math.inf

    def on_output(self, now: float, *, reported: bool) -> bool:
        """True if this is the first output since an answer.

        The time counts from here, because a busy agent may read the key seconds after it was sent.
        """
        if not self.answered or self.asked_again_at < math.inf:
            return False
        patience = REPORTED_ASKED_AGAIN_SECONDS if reported else ASKED_AGAIN_SECONDS
        self.asked_again_at = now + patience
        return True

    def forget_answer(self) -> None:
        self._answered_at = self.asked_again_at = math.inf

    @property
    def answered(self) -> bool:
        return self._answered_at < math.inf

    def is_closing(self, now: float) -> bool:
        """True while an answer is expected to close the dialog, or to bring the next question."""
        just_answered = self._answered_at <= now < self._answered_at + ASKED_AGAIN_SECONDS
        return just_answered or self.asked_again_at < math.inf

    def is_replaced_by(self, *, dialog: str, report: str) -> bool:
        """Note the words that are shown now. True if they are those of another question."""
        replaced = False
        for source, text in (("dialog", dialog), ("report", report)):
            # Without digits, so that a countdown gives no new question each second.
            old, new = self._words[source], re.sub(r"\d", "", _LAYOUT.sub("", text))
            if old and new and old != new:
                # Text grows while a dialog is drawn or typed into, and shrinks with the window.
                replaced |= self.answered or not (old in new or new in old)
            self._words[source] = new or old
        return replaced
