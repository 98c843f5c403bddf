"""`moorage commands`: list the Commands, and trust a repository's own."""

import shlex

import click

from moorage.cli.arguments import host_option, json_option
from moorage.cli.printing import print_json, print_table, printable
from moorage.client import Connection, MoorageError
from moorage.client.here import environment_for, folder_on
from moorage.protocol.commands import REPO_FILE, ListCommands, RepoFile, TrustRepo


@click.command("commands")
@click.option("--cwd", metavar="DIR", help="Where they would run. The default is this folder.")
@host_option
@click.option(
    "--trust",
    is_flag=True,
    help=f"Allow what the repo's {REPO_FILE} holds now, and its git filters.",
)
@click.option("--untrust", is_flag=True, help="Take that back.")
@json_option
def command(cwd: str | None, host: str | None, trust: bool, untrust: bool, as_json: bool) -> None:
    """List the Commands that `moorage run` can start."""
    if trust and untrust:
        raise click.UsageError("give only one of --trust and --untrust")
    listing = ListCommands(folder_on(host, cwd), host, (environment_for(host) or {}).get("PATH"))
    with Connection.open() as hub:
        offer = hub.call(listing)
        if trust or untrust:
            digest = offer.repo_file.digest if offer.repo_file else ""
            hub.call(TrustRepo(listing.cwd, digest if trust else None, host))
            offer = hub.call(listing)
    if as_json:
        print_json(offer.commands)
    else:
        print_table(
            ("NAME", "FROM", "RUNS"),
            [
                (
                    c.name,
                    c.source + ("" if c.trusted else ", untrusted"),
                    shlex.join(c.command.argv),
                )
                for c in offer.commands
            ],
        )
    if (file := offer.repo_file) and file.error:
        raise MoorageError("invalid", file.error)
    if file and not as_json and (trust or not _wholly_trusted(file)):
        click.echo("\n".join(map(printable, _describe_repo_file(file))), err=True)


def _wholly_trusted(file: RepoFile) -> bool:
    return file.trusted and (file.filters_trusted or not file.filters)


def _describe_repo_file(file: RepoFile) -> list[str]:
    """Lines that show everything that trusting the file would allow to run."""
    lines = [
        f"{file.path} {'is trusted to run' if _wholly_trusted(file) else 'is not trusted. It has'}:"
    ]
    lines += [f"  git {key}: {value}" for key, value in file.filters.items()]
    for name, supplied in file.commands.items():
        words = [*(f"{key}={value}" for key, value in supplied.env.items()), *supplied.argv]
        lines.append(f"  {name}: {shlex.join(words)}" + (supplied.cwd and f" (in {supplied.cwd})"))
        if supplied.argv_without_prompt:
            lines.append(f"  {name}, with no prompt: {shlex.join(supplied.argv_without_prompt)}")
    scripts = {
        "set-up": file.setup,
        "check": file.check,
        "dev": file.dev,
        "teardown": file.teardown,
    }
    return lines + [f"  {name}: {script}" for name, script in scripts.items() if script]
