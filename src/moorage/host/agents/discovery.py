"""Finds the agent among a terminal's foreground processes, and how it was started.

The agent may be a child of the command that the user typed: a script, npx, or `timeout 900`.
Every function here blocks, so call it from a worker thread.
"""

import contextlib
import itertools
import os
from collections.abc import Callable
from typing import NamedTuple

import psutil

from moorage.agents import arguments
from moorage.agents.resume_record import AgentLaunch
from moorage.host.agents import processes
from moorage.protocol.profile_schema import Strings

Recognize = Callable[[Strings], arguments.AgentCommand | None]


class FoundAgent(NamedTuple):
    pid: int
    launch: AgentLaunch
    companions: Strings = ()  # This and the next are as in `ResumeRecord`.
    flags_unknown: bool = False


def find_agent(leader: int, recognize: Recognize) -> FoundAgent | None:
    """The outermost agent in the process group of `leader`."""
    for chain in processes.group_tree(leader):
        with contextlib.suppress(*processes.GONE):
            if command := recognize(processes.argv_of(chain[-1])):
                return _describe(chain, command, recognize)
    return None


def _describe(
    chain: list[psutil.Process], command: arguments.AgentCommand, recognize: Recognize
) -> FoundAgent:
    """`chain` leads from the group's leader down to the agent."""
    start, runner, argv = len(chain) - 1, Strings(), (*command.program, *command.arguments)
    # A process that has taken a new name has only that, and blanks where its arguments were.
    renamed = command.profile.renames_itself and "/" not in argv[0] and not any(argv[1:])
    if renamed:
        argv, command = command.profile.commands[:1], command._replace(arguments=())
    # A parent whose arguments end with its child's command can be run again around the agent.
    while start and (words := _runner_words(chain[start - 1], command, recognize)):
        start, (runner, argv) = start - 1, words
    companions = []
    for parent, child in itertools.pairwise(chain[: start + 1]):
        if not arguments.is_plain_runner(processes.argv_of(parent)):
            companions.append(parent)
        companions += [each for each in processes.direct_children(parent) if each != child]
    env = processes.environment_of(chain[start])
    cwd = processes.valid_text(chain[start].cwd())
    # The agent may already have moved into a folder that its arguments name.
    if (first := env.get("PWD")) and any(
        os.path.realpath(f"{first}/{word.rpartition('=')[2]}") == cwd for word in (".", *argv)
    ):
        cwd = first
    launch = AgentLaunch(argv=argv, env=env, cwd=cwd, runner=runner)
    return FoundAgent(chain[-1].pid, launch, tuple(processes.names_of(companions)), renamed)


def _runner_words(
    parent: psutil.Process, command: arguments.AgentCommand, recognize: Recognize
) -> tuple[Strings, Strings] | None:
    """The parent's own words and the agent's, if its command line ends with the agent's."""
    words = processes.argv_of(parent)
    split = len(words) - len(command.arguments) - 1
    # Npm rewrites its arguments, and its shell gets the command as one word.
    if split < 1 or words[0].startswith("npm") or words[split - 1] == "-c":
        return None
    inner = recognize(words[split:])
    same = inner and (inner.profile, inner.arguments) == (command.profile, command.arguments)
    return (words[:split], words[split:]) if same else None
