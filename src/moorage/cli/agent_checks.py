"""What `moorage doctor` says of each installed agent: its version, and what does not work."""

import re
import shutil
import subprocess
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from moorage.agents import arguments
from moorage.protocol.profile_schema import Profile

ANSWER_SECONDS = 30
AGENTS_AT_ONCE = 4
NOT_TRIED = "not tried with Moorage, so its state may be unknown and a wake may not resume it"


class InstalledAgent(NamedTuple):
    name: str
    description: str  # Its version and path.
    shortfalls: list[str]


def installed_agents(profiles: Iterable[Profile]) -> list[InstalledAgent]:
    with ThreadPoolExecutor(AGENTS_AT_ONCE) as pool:
        return [agent for agent in pool.map(_examine, profiles) if agent]


def shortfalls(profile: Profile, help_text: str) -> list[str]:
    """What does not work with the version that printed this help."""
    accepted: Collection[str] = arguments.flags_in_help(help_text)
    if not accepted:
        return ["it printed no help, so it gets no added flags and may not be resumable"]
    found = []
    resume = profile.resume_args[0].partition("=")[0] if profile.resume_args else None
    if resume and not re.search(rf"(?<![\w-]){re.escape(resume)}(?![\w-])", help_text):
        found.append(f"it has no `{resume}`, so a wake cannot resume it")
    for words, effect in (
        (profile.new_args, "its conversation's id is known only once it tells it"),
        (profile.launch_args, profile.without_launch_args or "it starts without that"),
    ):
        if missing := sorted(arguments.flag_names(profile, words).difference(accepted)):
            found.append(f"it has no {', '.join(missing)}, so {effect}")
    return found


def _examine(profile: Profile) -> InstalledAgent | None:
    path = next(filter(None, map(shutil.which, profile.commands)), None)
    if path is None:
        return None
    caveats = [NOT_TRIED] if profile.untried else []
    if not profile.help_args:  # Nothing says that it is safe to run with other arguments.
        return InstalledAgent(profile.name, path, caveats)
    version = re.search(r"\d+\.\d+[\w.+-]*", _output_of(path, "--version"))
    description = f"{version[0] if version else 'an unknown version'} at {path}"
    found = shortfalls(profile, _output_of(path, *profile.help_args))
    return InstalledAgent(profile.name, description, caveats + found)


def _output_of(*argv: str) -> str:
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=ANSWER_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout + done.stderr if done.returncode == 0 else ""
