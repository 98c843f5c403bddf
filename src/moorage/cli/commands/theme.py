"""`moorage theme`: list, choose, import and remove terminal themes."""

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json, print_text
from moorage.client import Client, MoorageError
from moorage.protocol.themes import theme_name


@click.group(
    "theme",
    epilog=examples("moorage theme use catppuccin-mocha", "moorage theme import Mine.itermcolors"),
)
def command() -> None:
    """List, choose and import terminal themes."""


@command.command("ls")
@json_option
def list_themes(as_json: bool) -> None:
    """List the themes, or with --json their colours."""
    with Client() as client:
        themes = client.themes()
    if as_json:
        print_json(themes)
    else:
        print_text("".join(f"{name}\n" for name in sorted(themes)))


@command.command("use")
@click.argument("name")
@click.option(
    "--when", type=click.Choice(["light", "dark"]), help="Only while the app is light, or dark."
)
def use(name: str, when: str | None) -> None:
    """Make a theme that of every terminal which has none of its own."""
    name = theme_name(name)
    with Client() as client:
        if name not in client.themes():
            raise MoorageError("not_found", f"no theme is named {name!r}; see `moorage theme ls`")
        for scheme in [when] if when else ["light", "dark"]:
            client.set_setting(f"appearance.{scheme}_terminal_theme", name)


@command.command("import")
@click.argument("file", type=click.Path(dir_okay=False))
@click.option("--name", help="Its name here. The default comes from the file.")
def import_themes(file: str, name: str | None) -> None:
    """Add a theme of Ghostty, iTerm2, Alacritty, kitty or Windows Terminal, and print its name."""
    with Client() as client:
        print_text("".join(f"{each}\n" for each in client.import_themes(file, name=name)))


@command.command("rm")
@click.argument("name")
def remove(name: str) -> None:
    """Remove an imported theme."""
    with Client() as client:
        client.remove_theme(theme_name(name))
