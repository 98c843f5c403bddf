"""Pushes a branch and opens a pull request for it."""

from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.programs import run_program
from moorage.host.repos.git.refs import LOCAL_REFS, push_remote, without_remote
from moorage.host.repos.git.running import change_git
from moorage.host.user_environment import user_environment
from moorage.protocol.errors import MoorageError

GH_SECONDS = 120.0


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


async def create_pull_request(
    top: Path, branch: str, target: PullRequestTarget, message: str
) -> str:
    """Returns the pull request's URL. The first line of `message` is its title."""
    title, _, body = message.strip().partition("\n")
    text = [f"--title={title}", f"--body={body.strip()}"] if title else ["--fill"]
    await change_git(top, "push", "--quiet", "--set-upstream", target.remote, LOCAL_REFS + branch)
    argv = ["gh", "pr", "create", f"--base={target.base}", *text]
    output = await run_program(argv, top, timeout=GH_SECONDS)
    # If the branch already has a pull request, gh fails and prints its URL in the error.
    printed = shown_name(output.stderr if b"already exists" in output.stderr else output.stdout)
    urls = [word for word in printed.split() if word.startswith(("https://", "http://"))]
    if not urls:
        raise MoorageError("failed", f"gh failed: {output.error_summary}")
    return urls[-1]
