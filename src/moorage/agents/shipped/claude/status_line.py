"""Claude Code's status line command: it keeps the cost and limits, then runs the user's own.

    python status_line.py CLAUDE_PID

Claude Code reports its limits nowhere else, and takes only one such command. The user's is looked
up at each run, so a change to it takes effect at once. This imports only the standard library.
"""

import contextlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

# With these flags Claude Code may ignore a project's settings, so their command must not run.
_IGNORES_PROJECT = re.compile(r" --(setting-sources|restricted|safe-mode|bare)\b")
# Any status line takes a row, and hides this hint. For a user who has none, the row shows the hint.
_HINT = "\x1b[2m? for shortcuts\x1b[0m"


def keep_numbers(status: Any) -> None:
    """Nothing else is kept, since the session's name and the like come from its prompts."""
    report = {
        "total_cost_usd": status.get("cost", {}).get("total_cost_usd"),
        "context_window_size": status.get("context_window", {}).get("context_window_size"),
        "rate_limits": status.get("rate_limits"),
    }
    path = Path(os.environ["MOORAGE_REPORTS"], f"{status['session_id']}.usage")
    part = path.with_name(f"{os.getpid()}.part")
    part.write_text(json.dumps(report))
    part.replace(path)


def command_in(*files: Path) -> str | None:
    for path in files:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return str(json.loads(path.read_bytes())["statusLine"]["command"])
    return None


def users_command(project: Path, claude_pid: str) -> str | None:
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    if command := command_in(project / "settings.local.json", project / "settings.json"):
        import subprocess  # Slow to import, and most runs have no use for it.

        listing = ["ps", "-ww", "-o", "args=", "-p", claude_pid]
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            if not _IGNORES_PROJECT.search(subprocess.check_output(listing).decode("latin-1")):
                return command
    return command_in(own)


def main(claude_pid: str) -> None:
    given, project = sys.stdin.buffer.read(), "."
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        status = json.loads(given)
        project = status.get("workspace", {}).get("project_dir") or project
        if os.environ.get("MOORAGE_LIFETIME") != "ephemeral":
            keep_numbers(status)
    if command := users_command(Path(project, ".claude"), claude_pid):
        import subprocess

        sys.exit(subprocess.run(command, shell=True, input=given, check=False).returncode)
    sys.stdout.write(_HINT)


if __name__ == "__main__":
    main(sys.argv[1])
