import click

from moorage.cli.arguments import examples


@click.command("mcp", epilog=examples("claude mcp add moorage -- moorage mcp"))
def command() -> None:
    """Serve the Model Context Protocol on stdio, for an agent that drives other agents."""
    from moorage.mcp import serve  # The SDK takes a second to load, which `--help` would pay.

    serve()
