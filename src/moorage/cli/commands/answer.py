"""`moorage answer`: answer or print an agent's question."""

import click

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client, MoorageError


@click.command("answer", epilog=examples("moorage answer api", "moorage answer api 1"))
@terminal_argument
@click.argument("answer", required=False)
@json_option
def command(terminal: str, answer: str | None, as_json: bool) -> None:
    """Answer an agent's question with a choice's key or with text. Without ANSWER, print it."""
    with Client() as client:
        if (question := client.question(terminal)) is None:
            raise MoorageError("conflict", "no agent is asking anything there; see `moorage read`")
        if answer is not None:
            client.answer(terminal, answer, to=question)
    if as_json:
        print_json(question)
    elif answer is None:
        choices = (f"{choice.key}. {choice.label}" for choice in question.choices)
        lines = (*question.text.split("\n"), *choices)
        print_text("".join(printable(line) + "\n" for line in lines))
