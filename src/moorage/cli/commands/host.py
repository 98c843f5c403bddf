"""`moorage host`: add, list and remove remote machines."""

import shlex

import click

from moorage.cli.arguments import examples, json_option, yes_option
from moorage.cli.confirmation import confirm_ending, interactive
from moorage.cli.printing import print_json, print_table, printable
from moorage.client import Client, MoorageError
from moorage.protocol import remote as calls
from moorage.protocol.calls import Stream


@click.group("host")
def command() -> None:
    """Add, list and remove other machines."""


@command.command(
    "add",
    epilog=examples(
        "moorage host add build me@build.example.com --forward-agent",
        "moorage host add box --command 'docker exec -i box'",
    ),
)
@click.argument("name")
@click.argument("target", metavar="[SSH-TARGET]", required=False)
@click.option("--command", "words", metavar="COMMAND", help="Reach it with this in place of SSH.")
@click.option("--forward-agent", is_flag=True, help="Let its terminals use your SSH agent.")
@click.option("--python", metavar="PATH", help="The Python to use there: 3.11 or later.")
@click.option("--shell", metavar="PATH", help="The shell to start there.")
@click.option("--folder", metavar="DIR", default="~/.moorage", help="Where Moorage lives there.")
def add(
    name: str,
    target: str | None,
    words: str | None,
    forward_agent: bool,
    python: str | None,
    shell: str | None,
    folder: str,
) -> None:
    """Connect to a machine, and install Moorage in your home there."""
    try:
        argv = tuple(shlex.split(words or ""))
    except ValueError as error:
        raise click.UsageError(f"--command: {error}") from None
    settings = calls.HostSettings(
        target or "", argv, forward_agent, python or "", shell or "", folder
    )
    _follow(calls.AddHost(name, settings))
    click.echo(f"Added. `moorage new --host {name}` starts a terminal there.", err=True)


@command.command("connect")
@click.argument("name")
def connect(name: str) -> None:
    """Try an unreachable host again now, and answer SSH's questions here."""
    _follow(calls.ConnectHost(name))


@command.command("ls")
@json_option
def ls(as_json: bool) -> None:
    """List the hosts, this machine among them."""
    with Client() as client:
        hosts, terminals = client.status().hosts, client.ls()
    if as_json:
        print_json(hosts)
        return
    print_table(
        ("NAME", "STATE", "TERMINALS", "VERSION", "DETAIL"),
        [
            (
                h.location,
                h.state,
                sum(t.location == h.location for t in terminals),
                h.version,
                h.detail,
            )
            for h in hosts
        ],
    )


@command.command("rm")
@click.argument("name")
@click.option("--close", is_flag=True, help="End its programs too, and delete their output.")
@yes_option
def rm(name: str, close: bool, yes: bool) -> None:
    """Forget a machine. Its programs run on, and are found again if you add it back."""
    with Client() as client:
        if close and not yes:
            confirm_ending(client, (t for t in client.ls() if t.location == name), "Close anyway?")
        running = client.remove_host(name, close=close)
    if running:
        count = f"{running} program{'s' * (running != 1)}"
        click.echo(f"{count} left running on {name}; add it again to reach them", err=True)


def _follow(connecting: Stream[calls.ConnectStep]) -> None:
    """Print the progress of connecting to a host, and put SSH's questions to the user."""
    with Client() as client:
        for step in client.stream(connecting):
            if step.question is None:
                click.echo(printable(step.text), err=True)
                continue
            text = "\n".join(map(printable, step.question.text.splitlines()))
            if step.question.kind == "notice":
                click.echo(text, err=True)
            elif interactive():
                secret = step.question.kind == "secret"
                answer = click.prompt(
                    text, "", secret, prompt_suffix=" ", show_default=False, err=True
                )
                client.call(calls.AnswerSsh(step.question.id, answer))
            else:
                client.call(calls.AnswerSsh(step.question.id, None))
                asked = " ".join(text.split())
                raise MoorageError("confirm", f"run this in a terminal, because SSH asks: {asked}")
