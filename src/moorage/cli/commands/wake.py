import click

from moorage.cli.arguments import examples, terminals_argument
from moorage.client import Client


@click.command("wake", epilog=examples("moorage wake api web", "moorage wake build --again"))
@terminals_argument
@click.option("--again", is_flag=True, help="Run its command again; an agent starts afresh.")
@click.option("--shell", is_flag=True, help="Start a shell in place of its command.")
def command(terminals: tuple[str, ...], again: bool, shell: bool) -> None:
    """Start a sleeping terminal again: a shell, or an agent in its old conversation."""
    if again and shell:
        raise click.UsageError("give one of --again and --shell")
    with Client() as client:
        for terminal in dict.fromkeys(client.show(each).id for each in terminals):
            client.wake(terminal, "again" if again else "shell" if shell else "auto")
