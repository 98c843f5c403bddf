"""`moorage explain`: show the evidence for an agent's state."""

import time

import click

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.printing import print_json, print_table, print_text, printable
from moorage.client import Client
from moorage.protocol.limits import limit_phrase


@click.command("explain", epilog=examples("moorage explain api"))
@terminal_argument
@json_option
def command(terminal: str, as_json: bool) -> None:
    """Show the evidence for an agent's state, and what a wake would do."""
    with Client() as client:
        found = client.explain(terminal)
    if as_json:
        print_json(found)
        return
    agent = found.agent
    limit = agent.limit if agent else None
    lines = {
        "agent": f"{agent.name} is {agent.state}" if agent else "none",
        "reason": agent and agent.reason,
        "limit": limit and f"{limit_phrase(limit, time.time())}: {limit.text}",
        "profile": found.profile,
        "session": found.session,
        "live work": found.live_work,
        "a wake": found.wake,
        "Eco": f"leaves it: {found.stays_awake}" if found.stays_awake else "may put it to sleep",
    }
    print_text("".join(f"{name:10} {printable(text)}\n" for name, text in lines.items() if text))
    if found.evidence:
        print_text("\n")
        print_table(
            ("", "SOURCE", "SAYS", "WHY"),
            [("*" * e.decides, e.source, e.state or "nothing", e.detail) for e in found.evidence],
        )
