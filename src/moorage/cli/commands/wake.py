import click

from moorage.cli.arguments import terminal_argument
from moorage.client import Connection
from moorage.protocol.terminals import WakeTerminal


@click.command("wake")
@terminal_argument
@click.option("--again", is_flag=True, help="Run its command again; an agent starts afresh.")
@click.option("--shell", is_flag=True, help="Start a shell in place of its command.")
def command(terminal: str, again: bool, shell: bool) -> None:
    """Start a sleeping terminal again: a shell, or an agent in its old conversation."""
    if again and shell:
        raise click.UsageError("give one of --again and --shell")
    with Connection.open() as hub:
        hub.call(WakeTerminal(terminal, "again" if again else "shell" if shell else "auto"))
