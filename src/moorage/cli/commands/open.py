"""`moorage open`: open a project in the web app."""

import os

import click

from moorage.cli.arguments import host_option, json_option
from moorage.cli.printing import print_json
from moorage.client import Connection
from moorage.client.here import environment_for, folder_on
from moorage.client.processes import share_login_session
from moorage.protocol.projects import OpenProject, Project
from moorage.protocol.system import OpenWeb
from moorage.protocol.terminals import ListTerminals, NewTerminal


@click.command("open")
@click.argument("path", required=False)
@host_option
@click.option("--port", type=click.IntRange(0, 65535), help="The port to use; 0 picks a free one.")
@click.option("--no-open", is_flag=True, help="Print the URL, but open no browser.")
@json_option
def command(
    path: str | None, host: str | None, port: int | None, no_open: bool, as_json: bool
) -> None:
    """Open a repo or a folder in the app, with a terminal in it. `moorage .` does the same."""
    folder = folder_on(host, path)
    with Connection.open() as hub:
        share_login_session(hub)
        project = hub.call(OpenProject(folder, host))
        terminal = _terminal_in(hub, project, os.path.realpath(folder) if host is None else folder)
        if terminal is None:
            start = NewTerminal(cwd=folder, location=host, inherit=environment_for(host))
            terminal = hub.call(start).authored.id
        url = f"{hub.call(OpenWeb(port)).url}&terminal={terminal}"
    if as_json:
        print_json({"url": url, "project": project, "terminal": terminal})
    else:
        click.echo(url)
    if not no_open:
        import webbrowser

        webbrowser.open(url)


def _terminal_in(hub: Connection, project: Project, folder: str) -> str | None:
    """The id of the newest running terminal in the folder's worktree, if there is one."""
    holding = (w.path for w in project.worktrees if f"{folder}/".startswith(f"{w.path}/"))
    top = max(holding, key=len, default=project.repo)
    listing = hub.call(ListTerminals())
    there = {half.id for half in listing.authored if half.location == project.location}
    for half in reversed(listing.observed):
        if half.id in there and half.running and top in (half.cwd, half.git and half.git.worktree):
            return half.id
    return None
