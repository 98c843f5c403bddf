"""Names the branches of a list's tasks, and works out which task waits for which. Pure."""

import graphlib
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from moorage.protocol.runs import Invocation
from moorage.protocol.tasks import Task

MAX_NAME_WORDS = 4
MAX_NAME_CHARS = 28
MAX_BRANCH_CHARS = 100

_FILLER = frozenset(
    "a an the to of in on at by for from with into and or so that this these it its is are be "  # noqa: SIM905
    "please can could would should you we i our my when which all as s".split()
)
# The rules of `git check-ref-format`.
_BAD_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(/|$)|^(HEAD|@)$"
)


@dataclass
class Plan:
    """One task of a list."""

    name: str  # What other tasks call it.
    branches: list[str] = field(default_factory=list)  # One for each of its runs.
    after_tasks: list[int] = field(default_factory=list)  # Indexes into the list.
    after_runs: list[str] = field(default_factory=list)  # Runs from before this list.
    problem: str | None = None


def short_name(prompt: str) -> str:
    """A branch name from the first words that carry meaning."""
    first_line = re.sub(r"https?://\S+/|^Issue (?=#)", "", prompt.strip()[:300].partition("\n")[0])
    letters = unicodedata.normalize("NFKD", first_line.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = [word for word in re.findall(r"[a-z0-9]+", plain) if word not in _FILLER]
    words = words[:MAX_NAME_WORDS]
    while len(words) > 1 and len("-".join(words)) > MAX_NAME_CHARS:
        words.pop()
    return "-".join(words)[:MAX_NAME_CHARS] or "task"


def runs_named(name: str, runs: Sequence[Invocation]) -> list[str]:
    """The latest run with this branch or id, or all of the latest fan-out with this name."""
    for run in sorted(runs, key=lambda run: (run.outcome != "failed", run.started_at))[::-1]:
        if name in (run.branch, run.id, run.id[:8]):
            return [run.id]
        if run.group and (run.branch or "").rpartition("-")[0] == name:
            return [rival.id for rival in runs if rival.group == run.group]
    return []


def plan(
    tasks: Sequence[Task],
    *,
    taken: Collection[str],
    earlier_runs: Callable[[str], list[str]],
    prefix: str = "",
    copies: int = 1,
) -> list[Plan]:
    """`taken` holds the branches that exist or are promised. `earlier_runs` looks up a name."""
    # Some file systems ignore case, and git cannot have both `a` and `a/b`.
    used = {each for name in taken for each in _with_parents(name.casefold())}
    plans = [Plan(task.branch or prefix + short_name(task.prompt)) for task in tasks]
    named: dict[str, int] = {}
    # The names that the user chose come first, so that no made-up name takes one of them.
    for index in sorted(range(len(tasks)), key=lambda index: not tasks[index].branch):
        task, each = tasks[index], plans[index]
        each.problem = _problem(task, named, used if copies == 1 else ())
        if task.branch and each.problem:
            each.branches = [task.branch[:MAX_BRANCH_CHARS]] * copies
        else:
            each.branches = _free_names(each.name, used, copies)
            used.update(name.casefold() for name in each.branches)
        named.setdefault(each.name, index)
        named.setdefault(each.branches[0], index)
    for index, (task, each) in enumerate(zip(tasks, plans, strict=True)):
        for name in task.after:
            other = named.get(name, named.get(prefix + name))
            # A list that is run again names tasks that have their branches already.
            can_run = other is not None and other != index and not plans[other].problem
            if not can_run and (runs := earlier_runs(name)):
                each.after_runs += runs
            elif other is not None:
                each.after_tasks.append(other)
            else:
                each.problem = each.problem or f"it waits for {name[:80]!r}, which is no task"
    _mark_cycles(plans)
    return plans


def _problem(task: Task, named: Collection[str], used: Collection[str]) -> str | None:
    branch = task.branch
    if branch and (_BAD_BRANCH.search(branch) or len(branch) > MAX_BRANCH_CHARS):
        return f"{branch[:80]!r} cannot be a branch's name; try letters, digits, - and /"
    if branch in named:
        return f"another task in the list is named {branch}; give each its own name"
    if branch and branch.casefold() in used:
        return f"the branch name {branch} is taken; pick another"
    return None


def _with_parents(branch: str) -> list[str]:
    return list(itertools.accumulate(branch.split("/"), lambda parent, name: f"{parent}/{name}"))


def _free_names(stem: str, used: Collection[str], count: int) -> list[str]:
    numbered = (f"{stem}-{number}" for number in itertools.count(1 if count > 1 else 2))
    names = itertools.chain([stem] if count == 1 else [], numbered)
    return list(itertools.islice((name for name in names if name.casefold() not in used), count))


def _mark_cycles(plans: list[Plan]) -> None:
    """Give each task of a cycle of waits its problem, and take the cycle's waits away."""
    while True:
        try:
            graphlib.TopologicalSorter(dict(enumerate(p.after_tasks for p in plans))).prepare()
        except graphlib.CycleError as error:
            cycle: list[int] = error.args[1][::-1]
            names = " → ".join(plans[index].name for index in cycle[:10])
            for index in cycle:
                plans[index].problem = f"its waits form a cycle ({names}); take one of them out"
                plans[index].after_tasks = []
        else:
            return
