"""Pushes a branch and opens a pull request for it."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.repos.git.refs import push_remote, without_remote
from moorage.host.repos.pull_requests import gh
from moorage.host.repos.pull_requests.branches import push_branch
from moorage.host.repos.pull_requests.lookup import parse_lookup
from moorage.host.user_environment import user_environment
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import PullRequestText

# GitHub's limits.
MAX_TITLE_CHARS = 256
MAX_BODY_CHARS = 65_536


class PullRequestTarget(NamedTuple):
    remote: str  # The remote that the branch is pushed to.
    base: str  # The branch that the pull request asks to merge into.


async def find_pull_request_target(top: Path, branch: str, base: str | None) -> PullRequestTarget:
    """Raises if no pull request is possible. Nothing is changed."""
    if (remote := await push_remote(top, branch)) is None:
        raise MoorageError("conflict", "a pull request needs a remote; `git remote add` one")
    if not await user_environment.which("gh"):
        raise MoorageError("not_found", "a pull request needs gh, GitHub's CLI; install it")
    if base is None or (base := await without_remote(top, base)) == branch:
        raise MoorageError("invalid", f"{branch} has no base; name the branch to pull it into")
    return PullRequestTarget(remote, base)


def check_text(title: str, body: str) -> None:
    for name, text, most in (("title", title, MAX_TITLE_CHARS), ("body", body, MAX_BODY_CHARS)):
        if len(text) > most:
            raise MoorageError(
                "limit", f"a pull request's {name} holds at most {most:,} characters"
            )


def text_from_message(text: PullRequestText, message: str) -> PullRequestText:
    """Without a title of its own, a pull request takes its text from a commit message."""
    if text.title.strip():
        return text
    title, _, body = message.strip().partition("\n")
    return replace(text, title=title[:MAX_TITLE_CHARS], body=text.body or body.strip())


async def create_pull_request(
    top: Path, branch: str, target: PullRequestTarget, text: PullRequestText
) -> str:
    """Returns the pull request's URL. If the branch has one already, it only gets the commits."""
    await push_branch(top, target.remote, branch)
    # gh would open a second one if the first has another base.
    viewed = await gh.try_gh(top, "pr", "view", "--json", "number,url,state")
    if (existing := parse_lookup(viewed).pr) and existing.state == "open":
        return existing.url
    title = text.title.strip()
    options = [f"--title={title}" if title else "--fill"]
    options += [f"--body={text.body}"] if title or text.body else []
    options += ["--draft"] if text.draft else []
    output = await gh.try_gh(top, "pr", "create", f"--base={target.base}", *options)
    # If the branch already has a pull request, gh fails and prints its URL in the error.
    printed = shown_name(output.stderr if b"already exists" in output.stderr else output.stdout)
    urls = [word for word in printed.split() if word.startswith(("https://", "http://"))]
    if not urls:
        raise gh.failure_of(output)
    return urls[-1]
