"""`moorage events`: print or follow the log of facts."""

import click
import msgspec

from moorage.cli.arguments import TERMINAL, examples, json_option
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client


@click.command("events", epilog=examples("moorage events --follow --kind agent --json"))
@click.option("--since", type=click.IntRange(0), default=0, metavar="N", help="Only those after N.")
@click.option("--follow", is_flag=True, help="Go on printing new ones, across restarts too.")
@click.option("--terminal", type=TERMINAL, help="Only this terminal's.")
@click.option("--kind", "kinds", multiple=True, metavar="KIND", help="Only these, such as bell.")
@json_option
def command(
    since: int, follow: bool, terminal: str | None, kinds: tuple[str, ...], as_json: bool
) -> None:
    """Print facts, one a line: bells, titles, notifications, agent states and exits."""
    with Client() as client:
        wanted = None if terminal is None else client.show(terminal).id
        for fact in client.events(since=since, follow=follow):
            if wanted not in (None, fact.terminal) or (kinds and fact.kind not in kinds):
                continue
            if as_json:
                print_json(fact)
            else:
                # The first four fields are common to every fact: seq, terminal, kind and at.
                details = list(msgspec.to_builtins(fact).values())[4:]
                cells = (fact.seq, fact.terminal[:8], fact.kind, *details)
                print_text("\t".join(map(printable, cells)) + "\n")
