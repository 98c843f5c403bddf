"""`moorage intent`: print or set a terminal's note."""

import click

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client


@click.command("intent", epilog=examples("moorage intent . 'Moving auth to passkeys'"))
@terminal_argument
@click.argument("text", required=False)
@json_option
def command(terminal: str, text: str | None, as_json: bool) -> None:
    """Print or set the note that says what a terminal is for. An empty TEXT clears it."""
    with Client() as client:
        if text is not None:
            client.set_intent(terminal, text)
        intent = client.show(terminal).intent
    if as_json:
        print_json({"intent": intent})
    elif intent and text is None:
        print_text("".join(printable(line) + "\n" for line in intent.split("\n")))
