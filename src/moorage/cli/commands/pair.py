"""`moorage pair`: sign in another device with a QR code."""

import sys

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json
from moorage.client import Client
from moorage.protocol.access import Pair


@click.command("pair", epilog=examples("moorage pair"))
@json_option
def command(as_json: bool) -> None:
    """Show a QR code that signs a phone in. It works once, for ten minutes."""
    with Client() as client:
        sign_in = client.call(Pair())
    if as_json:
        print_json(sign_in)
        return
    if sys.stdout.isatty():
        import segno  # Imported late: remote hosts do not have it, and `--help` loads every verb.

        segno.make(sign_in.url, error="l").terminal(compact=True)
    click.echo(sign_in.url)
