"""`moorage up`: start Moorage and open the web app."""

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json
from moorage.client import Connection
from moorage.client.processes import share_login_session
from moorage.home import Home
from moorage.protocol.system import OpenWeb


@click.command("up", epilog=examples("moorage up --port 0 --no-open --json"))
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="0 picks a free one.")
@click.option("--no-open", is_flag=True, help="Print the URL, but open no browser.")
@json_option
def command(port: int | None, no_open: bool, as_json: bool) -> None:
    """Start Moorage and open the app. The sign-in URL works once, for ten minutes."""
    home = Home.locate()
    first_run = not home.data.exists()
    with Connection.open(home) as hub:
        sign_in = hub.call(OpenWeb(port))
        share_login_session(hub)
    if as_json:
        print_json(sign_in)
    else:
        click.echo(sign_in.url)
    if first_run and not as_json:
        click.echo(
            f"Terminals are durable: their output is stored in {home.data}.\n"
            f'To store none, set lifetime = "ephemeral" under [terminal] in {home.config}.',
            err=True,
        )
    if not no_open:
        import webbrowser

        webbrowser.open(sign_in.url)
