"""Serves the calls on a worktree's pull request. Each reads it afresh, and returns it as it is."""

from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from moorage.host.repos.git.locations import RepoFolders, real_path, repo_folders
from moorage.host.repos.git.refs import push_remote
from moorage.host.repos.git.running import read_git
from moorage.host.repos.git.status import read_brief_status
from moorage.host.repos.keep.history import holds_discarded
from moorage.host.repos.pull_requests import branches, create, feedback, gh, merging
from moorage.host.repos.pull_requests.lookup import GhPullRequest
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.services import RepoServices
from moorage.host.repos.worktrees.listing import current_worktree, head_branch
from moorage.host.repos.worktrees.targets import Fetcher
from moorage.protocol import pull_requests as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import WorktreeSettings
from moorage.protocol.pull_requests import PullRequestDetails, PullRequestState
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


class _Found(NamedTuple):
    repo: RepoFolders
    pr: PullRequestState
    printed: GhPullRequest

    def require_open(self) -> "_Found":
        if self.pr.state in ("merged", "closed"):
            raise MoorageError("conflict", f"pull request #{self.pr.number} is {self.pr.state}")
        return self


class PullRequestCalls:
    def __init__(self, services: RepoServices, pollers: PullRequestPollers) -> None:
        self._services = services
        self._pollers = pollers
        self._fetcher = Fetcher(pollers.tasks)

    def register(self, router: Router) -> None:
        add, finish = router.add, self._pollers.tasks.finish
        add(calls.WatchPullRequests, self._watch)
        add(calls.ShowPullRequest, lambda call, _: self._show(call.location, call.path))
        add(calls.ReadCheckoutFeedback, self._read_feedback)
        # These finish even if the caller disconnects. Cancelling them would stop git or gh halfway.
        add(calls.CreatePullRequest, lambda call, _: finish(self._create(call)))
        add(calls.EditPullRequest, lambda call, _: finish(self._edit(call)))
        add(calls.PushPullRequest, lambda call, _: finish(self._push(call)))
        add(calls.MergePullRequest, lambda call, _: finish(self._merge(call)))
        add(calls.DeleteMergedBranch, lambda call, _: finish(self._delete_branch(call)))

    async def _watch(self, _: calls.WatchPullRequests, channel: Channel) -> None:
        sent = None

        def send() -> None:
            nonlocal sent
            if (states := self._pollers.states()) != sent:
                channel.emit(sent := states)

        with self._pollers.changed.connected(send):
            send()
            await channel.result()

    async def _find(self, path: str) -> _Found:
        repo, branch = await _branch_at(path)
        lookup = await self._pollers.look_up_now(str(repo.top), branch)
        if cause := lookup.failed or lookup.hint:
            raise MoorageError("failed", cause)
        if not (lookup.pr and lookup.printed):
            raise MoorageError("not_found", f"the branch {branch} has no pull request")
        return _Found(repo, lookup.pr, lookup.printed)

    async def _show(self, location: str, path: str) -> PullRequestDetails:
        repo, pr, printed = await self._find(path)
        is_open = pr.state in ("open", "draft")
        details = PullRequestDetails(
            **asdict(replace(pr, location=location)),
            body=printed.body,
            methods=await merging.allowed_methods(repo.top, pr.url) if is_open else (),
            unpushed=await _count_unpushed(repo.top, pr),
            dirty=(await read_brief_status(repo)).dirty,
        )
        return replace(details, cautions=merging.cautions_of(details) if is_open else ())

    async def _read_feedback(self, call: calls.ReadCheckoutFeedback, _: Channel) -> calls.Feedback:
        repo, pr, _printed = (await self._find(call.path)).require_open()
        max_chars = min(call.max_chars, calls.MAX_FEEDBACK_CHARS)
        return await feedback.read_feedback(str(repo.top), pr, call.sent, max_chars)

    async def _create(self, call: calls.CreatePullRequest) -> PullRequestDetails:
        repo, branch = await _branch_at(call.path)
        base = call.into or (await current_worktree(repo)).worktree.base
        create.check_text(call.text.title, call.text.body)
        target = await create.find_pull_request_target(repo.top, branch, base)
        if await holds_discarded(repo.top, branch):
            advice = "Keep leaves them out, with `moorage worktree keep --pull-request`"
            cause = f"the commits of {branch} hold changes that you discarded; {advice}"
            raise MoorageError("conflict", cause)
        await create.create_pull_request(repo.top, branch, target, call.text)
        return await self._show_after("it was opened", call.location, call.path)

    async def _edit(self, call: calls.EditPullRequest) -> PullRequestDetails:
        if call.title is not None and not call.title.strip():
            raise MoorageError("invalid", "a pull request needs a title")
        create.check_text(call.title or "", call.body or "")
        repo, pr, _ = (await self._find(call.path)).require_open()
        fields = {"title": call.title, "body": call.body}
        if changes := {name: value for name, value in fields.items() if value is not None}:
            # Older releases of `gh pr edit` always fail, on a field that GitHub has removed.
            patching = gh.PullRequestAddress.of(pr.url).api(f"pulls/{pr.number}")
            body = msgspec.json.encode(changes)
            await gh.run_gh(repo.top, *patching, "--method=PATCH", "--input=-", stdin=body)
        if call.draft not in (None, pr.state == "draft"):
            await gh.run_gh(repo.top, "pr", "ready", pr.url, *(["--undo"] if call.draft else []))
        return await self._show_after("it was changed", call.location, call.path)

    async def _push(self, call: calls.PushPullRequest) -> PullRequestDetails:
        repo, pr, printed = (await self._find(call.path)).require_open()
        remote = await push_remote(repo.top, pr.branch)
        if remote is None or printed.head_ref_name != pr.branch:
            cause = f"pull request #{pr.number} comes from {printed.head_ref_name}"
            raise MoorageError("conflict", f"{cause}, and not from {pr.branch}; push with git")
        await branches.push_branch(repo.top, remote, pr.branch, force=call.force)
        self._pollers.refresh(repo.top)  # GitHub takes a moment to notice a push.
        shown = await self._show_after("the commits were pushed", call.location, call.path)
        return replace(shown, unpushed=0)

    async def _merge(self, call: calls.MergePullRequest) -> PullRequestDetails:
        pr = await self._show(call.location, call.path)
        if pr.state == "closed":
            raise MoorageError("conflict", f"pull request #{pr.number} is closed")
        if pr.state == "merged":
            return pr
        await merging.merge(await real_path(call.path), pr, call)
        return await self._show_after("GitHub accepted the merge", call.location, call.path)

    async def _show_after(self, done: str, location: str, path: str) -> PullRequestDetails:
        try:
            return await self._show(location, path)
        except MoorageError as error:
            cause = f"{done}, but the pull request cannot be read now: {error.message}"
            raise MoorageError(error.code, cause) from None

    async def _delete_branch(self, call: calls.DeleteMergedBranch) -> calls.CleanedUp:
        repo = await repo_folders(await real_path(call.repo))
        seconds = self._pollers.preferences.settings.section(WorktreeSettings).fetch_seconds
        unfetched = await self._fetcher.fetch(repo, call.base, seconds)
        async with self._services.lock(repo):
            deleted, warnings = await branches.delete_merged(repo, call.branch, call.head)
        return calls.CleanedUp(
            removed=call.removed, deleted=tuple(deleted), warnings=(*warnings, *unfetched)
        )


async def _branch_at(path: str) -> tuple[RepoFolders, str]:
    repo = await repo_folders(await real_path(path))
    if (branch := await head_branch(repo.top)) is None:
        raise MoorageError("conflict", f"{path} is on no branch; `git switch -c NAME`")
    return repo, branch


async def _count_unpushed(top: Path, pr: PullRequestState) -> int:
    """Commits that were added on GitHub are unknown here, so the last push counts too."""
    pushed = (pr.head, f"--glob=refs/remotes/*/{pr.branch}")
    counting = ("rev-list", "--count", "--ignore-missing", "HEAD", "--not", *pushed, "--")
    return int((await read_git(top, *counting)).text)
