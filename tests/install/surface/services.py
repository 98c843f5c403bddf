"""Statements about commands, MCP tools, HTTP routes and `python -m` entry points."""

import asyncio
import re
import sys
import tempfile
from pathlib import Path

import click
import mcp

import moorage
from moorage.cli.root import moorage as root_command
from tests.install.surface.statements import defaults, requires_only

PACKAGE = Path(moorage.__file__).parent
ROUTE = re.compile(r'\.add_(get|post|put|patch|delete)\(\s*"(/[^"]*)"')


def statements():
    yield from command("command moorage", root_command)
    for tool in asyncio.run(_mcp_tools()):
        yield from mcp_tool(f"tool {tool.name}", tool.input_schema)
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for method, route in ROUTE.findall(source):
            yield f"route {method.upper()} {route}"
        if path.stem == "__main__" or '\nif __name__ == "__main__":' in source:
            module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
            yield f"python -m {module.removesuffix('.__main__')}"


def command(subject, described):
    """An argument goes by its position, since no user types its name."""
    required, position = [], 0
    for parameter in described.params:
        if isinstance(parameter, click.Argument):
            position += 1
            names = [f"#{position}"]
        else:
            names = [*parameter.opts, *parameter.secondary_opts]
        if parameter.required:
            required.append(max(names, key=len))
        for name in names:
            yield from _parameter(f"{subject} {name}", parameter.to_info_dict())
    yield requires_only(subject, required)
    if isinstance(described, click.Group):
        context = click.Context(described)
        for name in described.list_commands(context):
            yield from command(f"{subject} {name}", described.get_command(context, name))


def _parameter(subject, info):
    if info.get("is_flag"):
        yield f"{subject} is a flag"
        return
    yield f"{subject} takes a value"
    if info["multiple"] or info["nargs"] == -1:
        yield f"{subject} may be repeated"
    for choice in info["type"].get("choices", ()):
        yield f"{subject} accepts {choice}"
    if info["default"] is not None:
        yield from defaults(subject, info["default"])


def mcp_tool(subject, schema):
    yield requires_only(subject, schema.get("required", ()))
    for name, parameter in schema["properties"].items():
        yield from (f"{subject}({name}): {each}" for each in _json_types(parameter))
        if "default" in parameter:
            yield from defaults(f"{subject}({name})", parameter["default"])


def _json_types(schema):
    for member in schema.get("anyOf", [schema]):
        yield member.get("type", "any")
        yield from map(repr, member.get("enum", ()))
        if "items" in member:
            yield from (f"array of {each}" for each in _json_types(member["items"]))


async def _mcp_tools():
    with tempfile.TemporaryDirectory() as home:
        server = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "moorage", "mcp"], env={"MOORAGE_HOME": home}
        )
        async with mcp.Client(server) as client:
            return (await client.list_tools()).tools
