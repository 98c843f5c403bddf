"""`moorage inbox`: list notices, and mark them as read."""

import sys
import time

import click

from moorage.cli.arguments import TERMINAL, examples, json_option
from moorage.cli.listing import description_of, label_of
from moorage.cli.printing import print_json, print_table
from moorage.client import Client
from moorage.protocol.attention import Notice

REPLY_CHARS = 200


@click.command("inbox", epilog=examples("moorage inbox", "moorage inbox --read api"))
@click.argument("terminal", metavar="[ID]", type=TERMINAL, required=False)
@click.option("--read", "mark", is_flag=True, help="Then mark them as read, on every device.")
@json_option
def command(terminal: str | None, mark: bool, as_json: bool) -> None:
    """List what needs you, longest wait first."""
    with Client() as client:
        only = terminal and client.show(terminal).id
        notices = [notice for notice in client.inbox() if only in (None, notice.terminal)]
        # A script that reads the first column can give it to another command.
        label = description_of if sys.stdout.isatty() else label_of
        labels = {each.id: label(each) for each in client.ls()}
        if mark:
            for listed in {notice.terminal for notice in notices} & labels.keys():
                client.mark_read(listed)
    if as_json:
        print_json(notices)
        return
    print_table(
        ("ID", "WAITED", "KIND", "TEXT"),
        [
            (
                labels.get(n.terminal),
                _format_duration(time.time() - n.at),
                n.kind,
                _words_of(n),
            )
            for n in notices
        ],
    )


def _words_of(notice: Notice) -> str:
    if notice.kind == "memory" or notice.pull_request:
        return f"{notice.title}: {notice.text}"
    usual = notice.text or _start_of_reply(notice) or notice.title
    return notice.title if notice.kind == "limit" else usual


def _start_of_reply(notice: Notice) -> str:
    """JSON and `moorage transcript --last` have all of it."""
    words = " ".join((notice.reply or "").split())
    if notice.reply_source == "screen":
        return f"(screen) …{words[-REPLY_CHARS:]}"
    return words if len(words) <= REPLY_CHARS else f"{words[:REPLY_CHARS]}…"


def _format_duration(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(0, seconds):.0f}s"
