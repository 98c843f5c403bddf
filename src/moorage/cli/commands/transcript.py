"""`moorage transcript`: print an agent's conversation, or its last reply."""

import re
import sys
import time

import click
import msgspec

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.printing import print_error, print_json, print_text, styled_text, to_json
from moorage.client import Client, MoorageError
from moorage.protocol.conversations import Message

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
_STYLES = {"prompt": "blue", "reply": "green", "error": "red"}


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
                print_text("\n" * bool(count) + _format(message, tools))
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
    print_text((_harmless(reply.text) if sys.stdout.isatty() else reply.text).rstrip("\n") + "\n")
    if reply.source == "screen":
        print_error("this is the end of the agent's screen; its own words could not be read")


def _format(message: Message, tools: bool) -> str:
    if message.kind == "tool":
        state = " (failed)" if message.failed else " (running)" if message.output is None else ""
        line = styled_text(_harmless(f"[{message.tool}] {message.text}{state}"), "dim")
        output = _harmless(message.output or "").rstrip("\n") if tools else ""
        return f"{line}\n" + "".join(f"    {row}\n" for row in output.splitlines())
    at = time.strftime(" %Y-%m-%d %H:%M", time.localtime(message.at)) if message.at else ""
    heading = styled_text(f"[{message.kind}{at}]", _STYLES.get(message.kind, "dim"))
    return f"{heading}\n{_harmless(message.text).rstrip()}\n"


def _harmless(text: str) -> str:
    """Without control characters, so that an agent's text cannot drive the user's terminal."""
    return _CONTROLS.sub("", text)
