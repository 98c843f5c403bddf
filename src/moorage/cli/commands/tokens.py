"""`moorage tokens`: list, create and revoke access tokens."""

import time

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json, print_table
from moorage.client import Client
from moorage.protocol.access import NewToken, RevokeTokens


@click.group(
    "tokens",
    invoke_without_command=True,
    epilog=examples("moorage tokens revoke 3fa2", "token=$(moorage tokens new dashboard)"),
)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the devices and scripts that are signed in, and sign them out."""
    if context.invoked_subcommand:
        return
    with Client() as client:
        devices = client.devices()
    if as_json:
        print_json(devices)
        return
    print_table(
        ("ID", "SINCE", "LAST USED", "DEVICE"),
        [(d.id, _minute(d.created_at), _minute(d.last_used_at), d.name) for d in devices],
    )


def _minute(at: float | None) -> str:
    return time.strftime("%F %H:%M", time.localtime(at)) if at else "never"


@command.command("new")
@click.argument("name")
def new(name: str) -> None:
    """Print a new token for the HTTP API. It can do all that you can."""
    with Client() as client:
        click.echo(client.call(NewToken(name)))


@command.command("revoke")
@click.argument("prefix", metavar="[ID]", required=False)
@click.option("--all", "everything", is_flag=True, help="Every token and every unused link.")
def revoke(prefix: str | None, everything: bool) -> None:
    """Sign a device out. Its open pages are cut off at once."""
    if everything == bool(prefix):
        raise click.UsageError("give one of ID and --all")
    with Client() as client:
        client.call(RevokeTokens(prefix))
