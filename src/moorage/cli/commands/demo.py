"""`moorage demo`: try Moorage with no agent and no account."""

import contextlib
import subprocess
import sys
import webbrowser
from subprocess import PIPE

import click
import msgspec

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json
from moorage.protocol.errors import Failure, MoorageError


@click.command("demo", epilog=examples("moorage demo", "moorage demo --no-open"))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The default is a free one.",
)
@click.option("--no-open", is_flag=True, help="Print the URL, but open no browser.")
@json_option
def command(port: int, no_open: bool, as_json: bool) -> None:
    """Open a throw-away instance with a sample repository and scripted stand-in agents."""
    argv = [sys.executable, "-P", "-m", "moorage.demo", str(port)]
    with subprocess.Popen(argv, stdin=PIPE, stdout=PIPE, start_new_session=True) as demo:
        assert demo.stdout is not None
        if not (line := demo.stdout.readline()):
            raise MoorageError("failed", "the demo did not start")
        if "url" not in (sign_in := msgspec.json.decode(line)):
            raise msgspec.convert(sign_in, Failure).to_error()
        sign_in["url"] += "&page=fleet"
        if as_json:
            print_json(sign_in)
        else:
            click.echo(sign_in["url"])
            click.echo("Press Ctrl+C to end the demo. It leaves nothing behind.", err=True)
        if not no_open:
            webbrowser.open(sign_in["url"])
        with contextlib.suppress(KeyboardInterrupt):
            demo.wait()
