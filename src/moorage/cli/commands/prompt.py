"""`moorage prompt`: give an agent a prompt."""

import sys
import time

import click

from moorage.cli.arguments import examples, json_option, terminal_argument, timeout_option
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client, MoorageError
from moorage.protocol.encoding import decode_text
from moorage.protocol.limits import limit_phrase
from moorage.protocol.prompt_queue import PAUSE_PHRASES

MAX_INPUT_BYTES = 1 << 20


@click.command(
    "prompt",
    epilog=examples(
        "moorage prompt api 'Fix the failing test' --wait",
        "git diff | moorage prompt reviewer --stdin",
        "moorage prompt api 'Then update the docs' --queue",
    ),
)
@terminal_argument
@click.argument("text", required=False)
@click.option("--stdin", "from_stdin", is_flag=True, help="Read the prompt from standard input.")
@click.option(
    "--wait",
    is_flag=True,
    help="Until the turn ends or the agent asks something. --json then has its reply.",
)
@click.option("--queue", is_flag=True, help="Store it for its turn, and print its id at once.")
@timeout_option
@json_option
def command(
    terminal: str,
    text: str | None,
    from_stdin: bool,
    wait: bool,
    queue: bool,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Give an agent a prompt, and print its state once the turn has started."""
    if from_stdin == (text is not None):
        raise click.UsageError("give one of TEXT and --stdin")
    if queue and wait:
        raise click.UsageError("--queue returns at once, so it cannot go with --wait")
    if text is None:
        text = decode_text(sys.stdin.buffer.read(MAX_INPUT_BYTES))
    if queue:
        _queue(terminal, text, as_json)
        return
    with Client() as client:
        agent = client.prompt(terminal, text, wait=wait, timeout=timeout)
    if as_json:
        print_json(agent)
    else:
        print_text(printable(agent.state) + "\n")
    limit = f" ({limit_phrase(agent.limit, time.time())})" if agent.limit else ""
    if agent.reason in ("error", "stalled"):
        raise MoorageError(
            "failed", f"{agent.name} did not finish its turn{limit}; see `moorage read`"
        )


def _queue(terminal: str, text: str, as_json: bool) -> None:
    with Client() as client:
        queued = client.queue_prompt(terminal, text)
        paused = client.queue(terminal).paused
    if as_json:
        print_json(queued)
    else:
        print_text(printable(queued.id) + "\n")
    if paused:
        click.echo(f"The queue is paused: {PAUSE_PHRASES[paused]}.", err=True)
