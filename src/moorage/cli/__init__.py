"""The `moorage` command. Each verb is a module of `commands`, loaded only when it is used."""

import importlib
import os
import sys

import click

from moorage import __version__
from moorage.protocol.errors import MoorageError

TIMED_OUT = 124


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        folder = os.path.join(os.path.dirname(__file__), "commands")  # noqa: PTH118, PTH120
        names = (name.removesuffix(".py") for name in os.listdir(folder))  # noqa: PTH208
        return sorted(name for name in names if not name.startswith(("_", ".")))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.commands.{cmd_name}").command
        return command


@click.group(
    cls=_Verbs,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="moorage")
@click.pass_context
def moorage(context: click.Context) -> None:
    """A terminal workspace for many coding agents and shells. With no command, opens the app.

    ID is a terminal's id, a unique prefix of one, or its name.
    """
    if context.invoked_subcommand is None:
        from moorage.cli.commands.up import command

        context.invoke(command)


def main() -> None:
    try:
        moorage(prog_name="moorage")
    except MoorageError as error:
        from moorage.cli.output import printable

        click.echo(f"moorage: {printable(error.message)}", err=True)
        sys.exit(TIMED_OUT if error.code == "timeout" else 1)
