"""`moorage worktree ports` and `moorage worktree dev`."""

import click

from moorage.cli.arguments import examples, host_option, json_option
from moorage.cli.printing import print_json, printable
from moorage.cli.worktrees import cwd_option, worktree_folder
from moorage.client import Connection
from moorage.client.here import environment_for
from moorage.protocol import LOCAL
from moorage.protocol.ports import ShowPorts, StartDevServer, StopDevServer


@click.command("ports", epilog=examples("curl localhost:$(moorage worktree ports fix-cart)"))
@click.argument("worktree", default=".")
@click.option("--renew", is_flag=True, help="First give it ten other ports, which are free.")
@cwd_option
@host_option
@json_option
def ports(worktree: str, renew: bool, cwd: str | None, host: str | None, as_json: bool) -> None:
    """Print the first of a worktree's ten ports, and name those that are in use."""
    with Connection.open() as hub:
        found = hub.call(ShowPorts(host or LOCAL, worktree_folder(hub, worktree, host, cwd), renew))
    if as_json:
        print_json(found)
        return
    click.echo(found.port)
    for listener in found.taken:
        user = listener.program or "another user's program"
        click.echo(printable(f"Port {listener.port} is in use by {user}."), err=True)


@click.command("dev", epilog=examples("moorage worktree dev fix-cart"))
@click.argument("worktree", default=".")
@click.option("--stop", is_flag=True, help="Close its terminal instead.")
@cwd_option
@host_option
@json_option
def dev(worktree: str, stop: bool, cwd: str | None, host: str | None, as_json: bool) -> None:
    """Start a worktree's dev server unless it runs, and print its terminal's id."""
    with Connection.open() as hub:
        path = worktree_folder(hub, worktree, host, cwd)
        if stop:
            stopped = hub.call(StopDevServer(path, host))
            if as_json:
                print_json({"stopped": stopped})
            elif not stopped:
                click.echo("It has no dev server.", err=True)
            return
        server = hub.call(StartDevServer(path, host, environment_for(host)))
    if as_json:
        print_json(server)
        return
    click.echo(printable(server.terminal))
    how = "was started" if server.started else "runs already"
    click.echo(f"The dev server {how}, with the port {server.port}.", err=True)
