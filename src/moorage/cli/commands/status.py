"""`moorage status`: report on the background processes and on each terminal's cost."""

import contextlib
from typing import Any

import click

from moorage import __version__
from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json, print_table, print_text, printable
from moorage.client import Client, MoorageError, processes
from moorage.client.connection import HUB_SILENT
from moorage.home import Home
from moorage.protocol import LOCAL
from moorage.protocol.system import GetStatus
from moorage.protocol.views import Cost, Costs

ANSWER_SECONDS = 10


@click.command("status", epilog=examples("moorage status --json | jq .host.pid"))
@json_option
def command(as_json: bool) -> None:
    """Show the background processes, any warnings, and each terminal's rung and cost."""
    report, names = _report(Home.locate())
    if as_json:
        print_json(report)
        return
    pids = ((role, report[role]["pid"]) for role in processes.ROLES)
    lines = [f"{role:7} {f'running, pid {pid}' if pid else 'not running'}" for role, pid in pids]
    lines += [
        f"app     {report['url'] or 'not served; `moorage` opens it'}",
        f"logs    {report['logs']}",
        *(
            f"{host.location:7} {host.state}{f': {host.detail}' if host.detail else ''}"
            for host in report["hosts"]
            if host.location != LOCAL or host.state != "connected"
        ),
        *(f"warning: {warning}" for warning in report["warnings"]),
    ]
    print_text("".join(printable(line) + "\n" for line in lines))
    if report["terminals"]:
        print_text("\n")
        _print_costs(report["terminals"], names)


def _print_costs(costs: dict[str, Cost], names: dict[str, str | None]) -> None:
    print_table(
        ("ID", "NAME", "RUNG", "MEMORY", "STORED", "VIEWS", "WHY"),
        [
            (key[:8], names.get(key), c.rung, *map(_size, sizes), c.viewers, c.why)
            for key, c in costs.items()
            for sizes in [(c.memory_bytes, c.stored_bytes)]
        ],
    )


def _report(home: Home) -> tuple[dict[str, Any], dict[str, str | None]]:
    """The JSON report, and the name of each terminal by its id."""
    pids, names = processes.settled_pids(home), {}
    report: dict[str, Any] = {role: {"pid": pid} for role, pid in pids.items()}
    report |= {"running": False, "version": __version__, "url": None, "logs": str(home.logs)}
    report |= {"hosts": [], "warnings": [], "terminals": {}}
    with contextlib.suppress(MoorageError), Client(home, start=False) as client:
        status = client.call(GetStatus(), timeout=ANSWER_SECONDS)
        report |= {"running": True, "url": status.url, "hosts": status.hosts}
        report["warnings"] = status.warnings + [w for h in status.hosts for w in h.warnings]
        if status.version != __version__:
            report["warnings"].append(f"version {status.version} runs; `moorage restart` upgrades")
        names = {terminal.id: terminal.name for terminal in client.ls()}
        for location in (host.location for host in status.hosts if host.state == "connected"):
            try:
                costs = client.call(Costs(location), timeout=ANSWER_SECONDS)
            except MoorageError as error:
                report["warnings"].append(f"the host {location} gave no costs: {error}")
            else:  # A host also reports closed terminals that can be reopened. Leave those out.
                report["terminals"] |= {key: cost for key, cost in costs.items() if key in names}
    if pids["hub"] and not report["running"]:
        report["warnings"].append(HUB_SILENT)
    return report, names


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 100_000 else f"{count / 1e3:.0f} kB"
