"""`moorage queue`: list and edit the prompts that wait for an agent."""

import click

from moorage.cli.arguments import ListByDefault, examples, json_option, terminal_argument
from moorage.cli.printing import print_json, print_table, print_text
from moorage.client import Client
from moorage.protocol.prompt_queue import PAUSE_PHRASES, PromptQueue

SHOWN_CHARS = 100

prompt_argument = click.argument("prompt", metavar="PROMPT_ID")


@click.group(
    "queue",
    cls=ListByDefault,
    subcommand_metavar="ID | COMMAND [ARGS]...",
    epilog=examples(
        "moorage prompt api 'Now add tests' --queue",
        "moorage queue api",
        "moorage queue edit api q3f9a1c2 'Now add unit tests'",
        "moorage queue resume api",
    ),
)
def command() -> None:
    """List and edit the prompts that wait for an agent. `prompt --queue` adds one."""


@command.command("ls")
@terminal_argument
@json_option
def list_queue(terminal: str, as_json: bool) -> None:
    """List the prompts in the order of delivery. `moorage queue ID` does the same."""
    with Client() as client:
        _print(client.queue(terminal), as_json)


@command.command("edit")
@terminal_argument
@prompt_argument
@click.argument("text")
@json_option
def edit(terminal: str, prompt: str, text: str, as_json: bool) -> None:
    """Replace a prompt's text."""
    with Client() as client:
        _print(client.edit_queued(terminal, prompt, text=text), as_json)


@command.command("move")
@terminal_argument
@prompt_argument
@click.argument("position", type=int)
@json_option
def move(terminal: str, prompt: str, position: int, as_json: bool) -> None:
    """Move a prompt to a position. The one at 1 is delivered next."""
    with Client() as client:
        _print(client.edit_queued(terminal, prompt, position=position), as_json)


@command.command("rm")
@terminal_argument
@click.argument("prompts", metavar="PROMPT_ID...", nargs=-1, required=True)
@json_option
def remove(terminal: str, prompts: tuple[str, ...], as_json: bool) -> None:
    """Remove prompts."""
    with Client() as client:
        _print(client.remove_queued(terminal, *prompts), as_json)


@command.command("clear")
@terminal_argument
@json_option
def clear(terminal: str, as_json: bool) -> None:
    """Remove every prompt that is not being delivered already."""
    with Client() as client:
        waiting = [prompt for prompt in client.queue(terminal).prompts if not prompt.sending]
        _print(client.remove_queued(terminal, *waiting), as_json)


@command.command("pause")
@terminal_argument
@json_option
def pause(terminal: str, as_json: bool) -> None:
    """Deliver no more prompts until `resume`."""
    with Client() as client:
        _print(client.pause_queue(terminal), as_json)


@command.command("resume")
@terminal_argument
@json_option
def resume(terminal: str, as_json: bool) -> None:
    """Go on after a pause, an error, an interrupt or a limit."""
    with Client() as client:
        _print(client.resume_queue(terminal), as_json)


def _print(queue: PromptQueue, as_json: bool) -> None:
    if as_json:
        print_json(queue)
        return
    if not queue.prompts:
        print_text("No prompt is queued.\n")
        return
    rows = [
        (number, prompt.id, "sending" if prompt.sending else "queued", _one_line(prompt.text))
        for number, prompt in enumerate(queue.prompts, 1)
    ]
    print_table(("N", "PROMPT_ID", "STATE", "PROMPT"), rows)
    if queue.paused:
        click.echo(f"The queue is paused: {PAUSE_PHRASES[queue.paused]}.", err=True)


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= SHOWN_CHARS else f"{line[: SHOWN_CHARS - 1]}…"
