"""Decisions about checks. Pure."""

import re

from moorage.protocol.checks import Check

MAX_SUMMARY_CHARS = 200
# How much of the end of the output an agent is sent. It can run the command for the rest.
MAX_PROMPT_LINES = 120
MAX_PROMPT_CHARS = 8000

# Tools print timings and advice after their verdict, so the last line seldom says most. The summary
# is the last line that matches the first of these patterns that any line matches.
_VERDICTS = (
    re.compile(r"\b[1-9]\d* (failed|failing|failures?|errors?|problems?)\b|^FAILED \(|fail [1-9]"),
    re.compile(r"^(?!npm |make\b|FAIL$).*(\berror\b|Error\b|\bFAIL|\bfailed\b)"),
    re.compile(r"."),
)
_VERDICT_LINES = 200


def failure_summary(output: str, exit_code: int | None, seconds: float) -> str:
    if exit_code is None:
        return f"It was ended after {seconds:g} s, the limit that worktrees.check_seconds sets"
    last = output.splitlines()[-_VERDICT_LINES:]
    lines = [" ".join(line.strip("=-_* \t").split())[:MAX_SUMMARY_CHARS] for line in reversed(last)]
    found = (line for verdict in _VERDICTS for line in lines if verdict.search(line))
    return next(found, f"It exited with {exit_code}")


def failure_prompt(check: Check, output: str) -> str:
    """The text that asks an agent to fix a failure."""
    whole = output.strip("\n")
    end = "\n".join(whole.split("\n")[-MAX_PROMPT_LINES:])[-MAX_PROMPT_CHARS:]
    how = "ran out of time" if check.exit_code is None else f"failed with status {check.exit_code}"
    parts = [
        f"The check `{check.command}` {how} in this worktree."
        + (" Files have changed since, so run it again first." if check.stale else "")
        + " Find the cause and fix it, without weakening the check."
    ]
    if end:
        title = "Its output:" if end == whole else "The end of its output:"
        parts.append("\n".join([title, *(f"> {line}".rstrip() for line in end.split("\n"))]))
    return "\n\n".join(parts)


def retries_so_far(previous: Check | None) -> int:
    """The count of automatic sends that the next check starts with.

    A failure that was left for the user ends the series, as does a pass.
    """
    if previous is None or previous.state == "passing":
        return 0
    return 0 if previous.state == "failing" and not previous.sent_to else previous.retries
