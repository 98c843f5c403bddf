"""`moorage answer`: answer or print an agent's question."""

import click

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.printing import print_json, print_text
from moorage.cli.questions import question_text
from moorage.client import Client, MoorageError
from moorage.protocol.agents import QUESTION_CHANGED, Question


@click.command(
    "answer", epilog=examples("moorage answer api", "moorage answer api 1 --question 5f3a9c1e")
)
@terminal_argument
@click.argument("answer", required=False)
@click.option("--question", "named", metavar="ID", help="Fail if it now asks any other question.")
@json_option
def command(terminal: str, answer: str | None, named: str | None, as_json: bool) -> None:
    """Answer an agent's question with a choice's key or with text. Without ANSWER, print it."""
    with Client() as client:
        if (question := client.question(terminal)) is None:
            raise MoorageError("conflict", "no agent is asking anything there; see `moorage read`")
        try:
            if answer is not None:
                client.answer(terminal, answer, to=question if named is None else named)
        except MoorageError as error:
            if error.cause == QUESTION_CHANGED and (question := client.question(terminal)):
                _show(question, as_json=as_json)
                message = f"{error}. To answer the new question, give --question {question.id}"
                raise MoorageError(error.code, message, cause=error.cause) from None
            raise
    if as_json or answer is None:
        _show(question, as_json=as_json)
    if question.id and not as_json and answer is None:
        click.echo(f"To answer this question and no other, add --question {question.id}", err=True)


def _show(question: Question, *, as_json: bool) -> None:
    if as_json:
        print_json(question)
    else:
        print_text(question_text(question))
