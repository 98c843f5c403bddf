"""`moorage mcp`: start the MCP server."""

import click

from moorage.cli.arguments import examples


@click.command("mcp", epilog=examples("claude mcp add moorage -- moorage mcp"))
def command() -> None:
    """Serve the Model Context Protocol on stdio, for an agent that drives other agents."""
    # Imported late: the SDK takes a second, and `--help` loads every verb.
    from moorage.cli import mcp_libraries

    mcp_libraries.make_importable()
    from moorage.mcp import serve

    serve()
