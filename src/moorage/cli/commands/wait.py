"""`moorage wait`: wait for text, an agent's state or an exit."""

from typing import get_args

import click

from moorage.cli.arguments import examples, json_option, terminal_argument, timeout_option
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client
from moorage.protocol.sensed import AgentState


@click.command(
    "wait",
    epilog=examples(
        r"moorage wait server --text 'listening on :\d+' --timeout 30",
        "moorage wait api --agent idle --agent waiting",
        'exit "$(moorage wait build --exit)"',
    ),
)
@terminal_argument
@click.option("--text", metavar="REGEX", help="Until this shows, or is on screen already.")
@click.option(
    "--agent",
    "states",
    multiple=True,
    type=click.Choice(get_args(AgentState)),
    help="Until the agent is in this state, or one of these.",
)
@click.option("--exit", "for_exit", is_flag=True, help="Until the program ends.")
@timeout_option
@json_option
def command(
    terminal: str,
    text: str | None,
    states: tuple[AgentState, ...],
    for_exit: bool,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Block until something happens. Prints the match, the agent's state or the exit code."""
    if (text is not None) + bool(states) + for_exit != 1:
        raise click.UsageError("give one of --text, --agent and --exit")
    report: dict[str, object]
    brief: object
    with Client() as client:
        if text is not None:
            report = {"text": (brief := client.wait_text(terminal, text, timeout=timeout))}
        elif states:
            agent = client.wait_agent(terminal, *states, timeout=timeout)
            report, brief = {"agent": agent}, agent.state
        else:
            report = {"exit_code": (brief := client.wait_exit(terminal, timeout=timeout))}
    if as_json:
        print_json(report)
    elif brief is not None:
        print_text(printable(brief) + "\n")
