"""`moorage new`: start a terminal."""

import click

from moorage.cli.arguments import TERMINAL, examples, json_option, parse_size
from moorage.cli.printing import print_json
from moorage.client import Client


@click.command(
    "new",
    context_settings={"allow_interspersed_args": False},
    epilog=examples(
        "moorage new --name api --cwd ~/api -- claude",
        "id=$(moorage new --ephemeral --size 200x50 -- make test)",
    ),
)
@click.option("--name", metavar="N", help="A name to use in place of the id.")
@click.option("--cwd", metavar="DIR", help="Where it starts. The default is this folder.")
@click.option("--size", metavar="120x40", help="Columns and rows.")
@click.option("--host", metavar="H", help="The machine to start it on.")
@click.option("--ephemeral", is_flag=True, help="Store no output, and end it when Moorage stops.")
@click.option("--durable", is_flag=True, help="Store its output, whatever the settings say.")
@click.option("--intent", help="A note that says what it is for.")
@click.option("--parent", type=TERMINAL, help="Show it in the panel under this terminal.")
@click.option("--env", multiple=True, metavar="NAME=VALUE", help="Add to its environment.")
@json_option
@click.argument("argv", nargs=-1, metavar="[-- ARGV...]")
def command(
    name: str | None,
    cwd: str | None,
    size: str | None,
    host: str | None,
    ephemeral: bool,
    durable: bool,
    intent: str | None,
    parent: str | None,
    env: tuple[str, ...],
    as_json: bool,
    argv: tuple[str, ...],
) -> None:
    """Start a terminal and print its id. Without ARGV it runs your login shell."""
    if ephemeral and durable:
        raise click.UsageError("give one of --ephemeral and --durable")
    if any("=" not in pair[1:] for pair in env):
        raise click.UsageError("write --env as NAME=VALUE")
    wanted = None if size is None else parse_size(size)
    with Client() as client:
        terminal = client.new(
            *argv,
            name=name,
            cwd=cwd,
            size=(wanted.cols, wanted.rows) if wanted else None,
            host=host,
            lifetime="ephemeral" if ephemeral else "durable" if durable else None,
            intent=intent,
            parent=parent,
            env=dict(pair.split("=", 1) for pair in env),
        )
    if as_json:
        print_json(terminal)
    else:
        click.echo(terminal.id)
