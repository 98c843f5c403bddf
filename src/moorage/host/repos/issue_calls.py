"""Asks the user's `gh` for a repository's GitHub issues, and makes a task of each."""

import asyncio
from pathlib import Path

from msgspec import Struct

from moorage.host.repos.git.locations import real_path
from moorage.host.repos.pull_requests.gh import decode_output, run_gh
from moorage.protocol.errors import MoorageError
from moorage.protocol.tasks import Issue, ListIssues, Task
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_ISSUES = 100
MAX_BODY_CHARS = 16_000
LOOKUPS_AT_ONCE = 4

_FIELDS = "--json=number,title,url,body,labels"


class _Label(Struct):
    name: str


class _GhIssue(Struct):
    number: int
    title: str
    url: str
    body: str = ""
    labels: tuple[_Label, ...] = ()


def register(router: Router) -> None:
    async def list_issues(call: ListIssues, _: Channel) -> list[Issue]:
        folder = await real_path(call.path)
        found = await (_view(folder, call.numbers) if call.numbers else _list(folder, call.search))
        return [_issue_of(each) for each in found]

    router.add(ListIssues, list_issues)


async def _list(folder: Path, search: str) -> list[_GhIssue]:
    options = [f"--search={search}"] if search.strip() else []
    output = await run_gh(folder, "issue", "list", f"--limit={MAX_ISSUES}", _FIELDS, *options)
    return decode_output(output, list[_GhIssue])


async def _view(folder: Path, numbers: tuple[int, ...]) -> list[_GhIssue]:
    if len(numbers) > MAX_ISSUES or min(numbers) < 1:
        raise MoorageError("invalid", f"give the numbers of up to {MAX_ISSUES} issues")
    slots = asyncio.Semaphore(LOOKUPS_AT_ONCE)

    async def view(number: int) -> _GhIssue:
        async with slots:
            return decode_output(
                await run_gh(folder, "issue", "view", str(number), _FIELDS), _GhIssue
            )

    return await asyncio.gather(*map(view, dict.fromkeys(numbers)))


def _issue_of(found: _GhIssue) -> Issue:
    """The prompt's first line names the task and its branch."""
    body = found.body.replace("\r\n", "\n").replace("\0", "").strip()
    if len(body) > MAX_BODY_CHARS:
        body = f"{body[:MAX_BODY_CHARS]}\n[The rest is left out.]"
    # A `#` or a `/` at the start of a prompt is a command to some agents.
    parts = (
        f"Issue #{found.number}: {found.title}",
        f"Resolve this GitHub issue: {found.url}",
        body,
    )
    return Issue(
        number=found.number,
        title=found.title,
        url=found.url,
        labels=tuple(label.name for label in found.labels),
        task=Task("\n\n".join(filter(None, parts)), issue=found.url),
    )
