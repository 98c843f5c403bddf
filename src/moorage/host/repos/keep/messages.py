"""Chooses the default commit message from the work that is kept. Pure."""

import textwrap
from collections.abc import Sequence

from moorage.protocol.checkouts import RunWork
from moorage.protocol.projects import some_of

MAX_SUBJECT_CHARS = 72
MAX_BODY_CHARS = 2000


def default_message(files: Sequence[str], runs: Sequence[RunWork], commits: Sequence[str]) -> str:
    """A message for a commit of `files`. `runs` is oldest first.

    `commits` has the messages of the commits that it replaces, oldest first. They were written
    about the work, so they come before the prompt that asked for it.
    """
    if len(commits) == 1:
        return commits[0]
    changed = set(files)
    best = max(reversed(runs), key=lambda run: len(changed.intersection(run.files)), default=None)
    prompt = best.prompt.strip() if best and not changed.isdisjoint(best.files) else ""
    subjects = [message.partition("\n")[0] for message in commits]
    title = prompt or next(iter(subjects), "") or f"Update {some_of(files, 3)}"
    first_line = title.partition("\n")[0]
    subject = textwrap.shorten(first_line, MAX_SUBJECT_CHARS, placeholder="…")
    if subject == "…":  # It has no space to break at.
        subject = first_line[: MAX_SUBJECT_CHARS - 1] + "…"
    rest = prompt if subject.endswith("…") else prompt.partition("\n")[2].strip()
    body = "\n".join(f"- {each}" for each in subjects) or rest[:MAX_BODY_CHARS]
    return f"{subject}\n\n{body}".strip()
