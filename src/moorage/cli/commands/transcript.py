"""`moorage transcript`: print an agent's conversation, or its last reply."""

import sys

import click
import msgspec

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.messages import format_message, without_controls
from moorage.cli.printing import print_error, print_json, print_text, to_json
from moorage.client import Client, MoorageError
from moorage.protocol.conversations import Message


@click.command(
    "transcript",
    epilog=examples(
        "moorage transcript api | less",
        "moorage transcript api --last > report.md",
    ),
)
@terminal_argument
@click.option("--last", is_flag=True, help="Only the last reply.")
@click.option("--tools", is_flag=True, help="Also the output of each tool call.")
@click.option("--session", metavar="ID", help="An earlier conversation, as from before a /clear.")
@json_option
def command(terminal: str, last: bool, tools: bool, session: str | None, as_json: bool) -> None:
    """Print an agent's conversation, read from its own files. It is not woken."""
    if last and session:
        raise click.UsageError("--last is about the present conversation, so leave out --session")
    with Client() as client:
        if last:
            _print_last(client, terminal, as_json)
            return
        count = 0

        def print_message(message: Message) -> None:
            nonlocal count
            if as_json:
                print_text((",\n" if count else '{"messages":[') + to_json(message))
            else:
                print_text("\n" * bool(count) + format_message(message, tools))
            count += 1

        result = client.transcript(terminal, session=session, receive=print_message)
    if as_json:
        rest = {k: getattr(result, k) for k in ("agent", "session", "sessions", "problem")}
        print_text(("" if count else '{"messages":[') + f"],{to_json(rest)[1:]}\n")
    if result.problem and not count:
        raise MoorageError("failed", result.problem)
    if result.problem:
        print_error(result.problem)


def _print_last(client: Client, terminal: str, as_json: bool) -> None:
    if (reply := client.reply(terminal)) is None:
        problem = client.messages(terminal, limit=1).problem
        raise MoorageError("not_found", problem or "the agent has given no reply yet")
    if as_json:
        print_json(msgspec.structs.asdict(reply))
        return
    print_text(
        (without_controls(reply.text) if sys.stdout.isatty() else reply.text).rstrip("\n") + "\n"
    )
    if reply.source == "screen":
        print_error("this is the end of the agent's screen; its own words could not be read")
