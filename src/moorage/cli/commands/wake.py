"""`moorage wake`: wake sleeping terminals."""

from concurrent.futures import ThreadPoolExecutor

import click

from moorage.cli.arguments import TERMINAL, examples
from moorage.cli.printing import printable
from moorage.client import Client, MoorageError
from moorage.protocol.errors import WAKE_DIFFERS
from moorage.protocol.records import Terminal, WakeMode

# The limit on concurrent wakes. Agents that start together compete for the CPU.
WAKES_AT_ONCE = 4


@click.command(
    "wake",
    epilog=examples("moorage wake api web", "moorage wake --all", "moorage wake build --again"),
)
@click.argument("terminals", metavar="ID...", type=TERMINAL, nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every terminal that is asleep.")
@click.option("--again", is_flag=True, help="Run its command again; an agent starts afresh.")
@click.option("--shell", is_flag=True, help="Start a shell in place of its command.")
@click.option("--anyway", is_flag=True, help="Resume an agent although its set-up would differ.")
def command(
    terminals: tuple[str, ...], everything: bool, again: bool, shell: bool, anyway: bool
) -> None:
    """Start a sleeping terminal again: a shell, or an agent in its old conversation."""
    if again + shell + anyway > 1:
        raise click.UsageError("give one of --again and --shell, or --anyway")
    if everything == bool(terminals):
        raise click.UsageError("give one of ID and --all")
    start: WakeMode = "again" if again else "shell" if shell else "anyway" if anyway else "auto"

    def wake(terminal: Terminal) -> MoorageError | None:
        try:
            client.wake(terminal, start)
        except MoorageError as error:
            return error
        return None

    with Client() as client, ThreadPoolExecutor(WAKES_AT_ONCE) as pool:
        asleep = (each for each in client.ls() if each.state == "sleeping")
        wanted = {each.id: each for each in (asleep if everything else map(client.show, terminals))}
        outcomes = zip(wanted, pool.map(wake, wanted.values()), strict=True)
        failed = [(key, error) for key, error in outcomes if error]
    if failed and len(wanted) == 1:
        raise failed[0][1]
    if failed:
        for key, error in failed[1:]:
            if error.cause == WAKE_DIFFERS:  # `--anyway` would accept each, so each must be seen.
                click.echo(printable(f"{key[:8]}: {error.message}"), err=True)
        (first, error), count = failed[0], f"{len(failed)} of {len(wanted)}"
        message = f"{count} stay asleep, such as {first[:8]}: {error.message}"
        raise MoorageError(error.code, message, cause=error.cause)
