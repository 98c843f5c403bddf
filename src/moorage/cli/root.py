"""The root click group: it finds each verb's module, and lists the verbs in the help."""

import contextlib
import importlib
import sys
from pathlib import Path

import click

from moorage import __version__
from moorage.cli.arguments import examples

SECTIONS = {
    "Terminals": "new ls show attach send exec read wait search events resize rename intent "
    "sleep wake close reopen",
    "Agents": "top prompt queue answer transcript turns usage inbox explain mute mcp",
    "Projects": "open worktree pr commands run runs tasks archive",
    "Machines and devices": "host pair tokens",
}
OTHER_VERBS = "Moorage itself"
_OWN_OPTIONS = ("-h", "--help", "--version")


class _Verbs(click.Group):
    """A group that imports a verb's module only when the verb is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = Path(__file__).with_name("commands").glob("[a-z]*.py")
        return sorted(module.stem for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{__package__}.commands.{cmd_name}")
        command: click.Command = module.command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`moorage` alone is `up`, and `moorage FOLDER` is `open`."""
        word = args[0] if args else "-"
        if not ctx.resilient_parsing and word not in (*_OWN_OPTIONS, *self.list_commands(ctx)):
            if word.startswith("-"):
                args = ["up", *args]
            elif word.startswith((".", "~")) or "/" in word:
                args = ["open", *args]
            else:
                ctx.fail(_unknown(word, self.list_commands(ctx)))
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        for title, names in (*SECTIONS.items(), (OTHER_VERBS, "")):
            verbs = [(name, left.pop(name, None)) for name in names.split() or list(left)]
            rows = [(f"{n:10}", v.get_short_help_str(200)) for n, v in verbs if v and not v.hidden]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _unknown(word: str, verbs: list[str]) -> str:
    """The error for an unknown verb, with a suggestion if one is close."""
    import difflib

    synonyms = {"list": "ls", "kill": "close", "rm": "close", "start": "up", "help": "--help"}
    close = [synonyms[word]] if word in synonyms else difflib.get_close_matches(word, verbs, 1)
    return f"there is no command {word!r}" + "".join(f"; try `moorage {verb}`" for verb in close)


@click.group(
    cls=_Verbs,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "moorage                       # open the app",
        "moorage new --name api -- claude",
        "moorage prompt api 'Fix the failing test' --wait",
        "moorage attach                # pick a terminal, and use it from here",
    ),
)
@click.version_option(__version__, prog_name="moorage")
def moorage() -> None:
    """A terminal workspace for many coding agents and shells. With no command, opens the app.

    ID is a terminal's id, a unique prefix of one, its name, or `.` for the one that you are in.
    Exit status: 0 done, 1 failed, 2 wrong usage, 124 timed out.
    """


def run(arguments: list[str]) -> None:
    """Run the command line, and exit. Ctrl-C and a broken pipe are left for `main` to handle."""
    try:
        status = moorage.main(arguments, "moorage", standalone_mode=False)
    except click.ClickException as error:
        with contextlib.suppress(BrokenPipeError):
            error.show()
        status = error.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    sys.exit(status)
