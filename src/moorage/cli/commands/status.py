import contextlib
from typing import Any

import click

from moorage import __version__
from moorage.cli.output import json_option, print_json, print_table, printable
from moorage.client import Connection, MoorageError, processes
from moorage.home import Home
from moorage.protocol.system import GetStatus
from moorage.protocol.views import Costs

ANSWER_SECONDS = 10


@click.command("status")
@json_option
def command(as_json: bool) -> None:
    """Show the background processes, any warnings, and what each terminal costs."""
    report = _report(Home.locate())
    if as_json:
        print_json(report)
        return
    for role in processes.ROLES:
        pid = report[role]["pid"]
        click.echo(f"{role:7}{f'running, pid {pid}' if pid else 'not running'}")
    click.echo(f"app    {report['url'] or 'not served; `moorage` opens it'}")
    click.echo(f"logs   {report['logs']}")
    for warning in report["warnings"]:
        click.echo(f"warning: {printable(warning)}")
    if costs := report["terminals"]:
        click.echo()
        print_table(
            ("ID", "RUNG", "MEMORY", "STORED", "VIEWS", "WHY"),
            [
                (key[:8], c.rung, _size(c.memory_bytes), _size(c.stored_bytes), c.viewers, c.why)
                for key, c in costs.items()
            ],
        )


def _report(home: Home) -> dict[str, Any]:
    pids = processes.settled_pids(home)
    report: dict[str, Any] = {role: {"pid": pid} for role, pid in pids.items()}
    report |= {"running": False, "version": __version__, "url": None, "logs": str(home.logs)}
    report |= {"hosts": [], "warnings": [], "terminals": {}}
    with contextlib.suppress(MoorageError), Connection.open(home, start=False) as hub:
        status = hub.call(GetStatus(), timeout=ANSWER_SECONDS)
        report |= {"running": True, "url": status.url, "hosts": status.hosts}
        report["warnings"] = status.warnings + [w for h in status.hosts for w in h.warnings]
        if status.version != __version__:
            report["warnings"].append(f"version {status.version} runs; `moorage restart` upgrades")
        for host in status.hosts:
            if host.state == "connected":
                report["terminals"] |= hub.call(Costs(host.location), timeout=ANSWER_SECONDS)
    return report


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 100_000 else f"{count / 1e3:.0f} kB"
