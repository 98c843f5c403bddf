"""`moorage completion`: print a shell completion script."""

import click
from click.shell_completion import get_completion_class

from moorage.cli.arguments import examples


@click.command(
    "completion",
    epilog=examples(
        """echo 'eval "$(moorage completion bash)"' >>~/.bashrc""",
        """echo 'eval "$(moorage completion zsh)"' >>~/.zshrc""",
        "moorage completion fish >~/.config/fish/completions/moorage.fish",
    ),
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a script with which your shell completes verbs, flags and terminals."""
    completion = get_completion_class(shell)
    assert completion is not None
    click.echo(completion(context.find_root().command, {}, "moorage", "_MOORAGE_COMPLETE").source())
