"""Terminals as the rows of a table, and the fast path of `moorage ls` that does not load click."""

import os
import sys
import time
from collections.abc import Sequence

from msgspec.structs import replace

from moorage.cli.printing import Styled, print_json, print_table
from moorage.client import Connection
from moorage.client.here import this_terminal
from moorage.protocol import LOCAL
from moorage.protocol.labels import terminal_label
from moorage.protocol.limits import limit_phrase
from moorage.protocol.records import Terminal
from moorage.protocol.terminals import ListTerminals

COLUMNS = ("ID", "NAME", "STATE", "PROGRAM", "LIFETIME", "HOST", "BRANCH", "FOLDER", "ABOUT")
_STYLES = {"waiting": "yellow", "working": "blue", "idle": "green", "sleeping": "dim"}


def list_terminals(*, as_json: bool) -> None:
    with Connection.open() as hub:
        print_terminals(hub.call(ListTerminals()).joined(), as_json=as_json)


def print_terminals(terminals: Sequence[Terminal], *, as_json: bool) -> None:
    if as_json:
        print_json(terminals)
    elif not sys.stdout.isatty():
        rows = [[*_row(each, each.cwd), _limit_of(each), _queue_of(each)] for each in terminals]
        print_table((*COLUMNS, "LIMIT", "QUEUE"), rows)
    elif terminals:
        print_table(*tty_table(terminals))
    else:
        print("No terminals.")


def tty_table(terminals: Sequence[Terminal]) -> tuple[list[str], list[list[object]]]:
    """A header and rows for a tty, without the columns that are empty or hold only the default."""
    rows = [_row(terminal, _short_folder(terminal)) for terminal in terminals]
    for terminal, row in zip(terminals, rows, strict=True):
        # The intent has a column of its own.
        label = terminal_label(replace(terminal, intent=None))
        row[COLUMNS.index("NAME")] = terminal.name or Styled(label, "dim")
        state, limit, queue = state_of(terminal), _limit_of(terminal), _queue_of(terminal)
        if limit or queue:
            words = ", ".join(filter(None, (limit or state, queue)))
            row[COLUMNS.index("STATE")] = Styled(words, "yellow" if limit else _STYLES.get(state))
    usual = {"LIFETIME": "durable", "HOST": LOCAL}
    informative = [
        index
        for index, title in enumerate(COLUMNS)
        if any(row[index] and row[index] != usual.get(title) for row in rows)
    ]
    return [COLUMNS[index] for index in informative], [
        [row[at] for at in informative] for row in rows
    ]


def state_of(terminal: Terminal) -> str:
    if terminal.state == "sleeping":
        return "sleeping"
    if not terminal.running and terminal.out_of_memory:
        return "out of memory"
    if not terminal.running:
        return "exited" if terminal.exit_code is None else f"exited {terminal.exit_code}"
    return terminal.agent.state if terminal.agent else "running"


def label_of(terminal: Terminal) -> str:
    """The shortest way to refer to a terminal in a command: its name, or a prefix of its id."""
    return terminal.name or terminal.id[:8]


def description_of(terminal: Terminal) -> str:
    """A terminal in a message: its name, or else its label and a prefix of its id."""
    return terminal.name or f"{terminal_label(terminal)} ({terminal.id[:8]})"


def _row(terminal: Terminal, folder: str | None) -> list[object]:
    state = state_of(terminal)
    program = terminal.agent or terminal.foreground
    started = terminal.argv[0].rpartition("/")[2] if terminal.argv else "shell"
    has_agent = terminal.agent or (not terminal.running and terminal.last_agent_command)
    return [
        Styled(terminal.id[:8], "bold" if terminal.id == this_terminal() else None),
        terminal.name,
        Styled(state, _STYLES.get(state, "red" if terminal.exit_code else None)),
        program.name if program else started,
        terminal.lifetime,
        terminal.location,
        terminal.git and terminal.git.branch,
        folder,
        terminal.intent or (terminal.topic if has_agent else terminal.title),
    ]


def _limit_of(terminal: Terminal) -> str | None:
    limit = terminal.agent.limit if terminal.agent else None
    return limit_phrase(limit, time.time()) if limit else None


def _queue_of(terminal: Terminal) -> str | None:
    queue = terminal.queue
    return f"{queue.count} queued{' (paused)' if queue.paused else ''}" if queue else None


def _short_folder(terminal: Terminal) -> str | None:
    folder, home = terminal.cwd, os.environ.get("HOME", "").rstrip("/")
    if folder and home and terminal.location == LOCAL and f"{folder}/".startswith(f"{home}/"):
        return f"~{folder.removeprefix(home)}"
    return folder
