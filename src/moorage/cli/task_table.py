"""The table in which commands show tasks."""

from collections.abc import Sequence

from moorage.cli.printing import Styled, print_table
from moorage.protocol.runs import Invocation


def print_tasks(runs: Sequence[Invocation]) -> None:
    print_table(
        ("RUN", "BRANCH", "COMMAND", "STATE", "PROMPT"),
        [(run.id[:8], run.branch, run.command, _state(run), run.prompt[:60]) for run in runs],
    )


def _state(run: Invocation) -> Styled:
    if run.waiting:
        return Styled(run.waiting.text, "yellow" if run.waiting.reason == "blocked" else None)
    return Styled(run.outcome, "red" if run.outcome == "failed" else None)
