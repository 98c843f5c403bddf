"""`moorage doctor`: print the results of the checks in `moorage.cli.checks`."""

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.checks import run_checks
from moorage.cli.printing import print_json, print_text, printable, styled_text
from moorage.client import MoorageError
from moorage.home import Home

_STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command("doctor", epilog=examples("moorage doctor --json"))
@json_option
def command(as_json: bool) -> None:
    """Check this installation, and say how to mend what is wrong."""
    findings = list(run_checks(Home.locate()))
    if as_json:
        print_json(findings)
    else:
        width = max(len(finding.check) for finding in findings)
        for finding in findings:
            level = styled_text(f"{finding.level:7}", _STYLES[finding.level])
            print_text(f"{level}  {finding.check:{width}}  {printable(finding.detail)}\n")
    if broken := [finding.check for finding in findings if finding.level == "problem"]:
        raise MoorageError("failed", f"these need mending: {', '.join(broken)}")
