"""Reads what reviewers have written on a pull request and is still open.

`gh pr view` has no field for comments on lines, and only GraphQL says which are resolved.
"""

from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct, field

from moorage.host.repos.pull_requests.gh import PullRequestAddress, decode_output, run_gh
from moorage.protocol.pull_requests import OpenComment

T = TypeVar("T")

MAX_THREAD_PAGES = 5  # Of 100 threads each, which is the most that GitHub gives at once.
MAX_OPEN = 200
MAX_EXCERPT_CHARS = 140

_QUERY = """
query($owner: String!, $name: String!, $number: Int!, $before: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 50) { nodes { state ...Words } }
    comments(last: 50) { nodes { isMinimized ...Words } }
    reviewThreads(last: 100, before: $before) {
      pageInfo { hasPreviousPage startCursor }
      nodes {
        isResolved isOutdated path line originalLine
        opening: comments(first: 1) { nodes { state ...Words } }
        comments(last: 10) { totalCount nodes { state ...Words } }
      }
    }
  } }
}
fragment Words on Comment { id body viewerDidAuthor author { __typename login } }
"""


class _Author(Struct):
    login: str
    kind: str = field(name="__typename", default="User")


class Words(Struct, rename="camel"):
    """A comment, or the summary of a review."""

    id: str
    body: str
    author: _Author | None = None  # None if the account was deleted.
    viewer_did_author: bool = False
    state: str = ""
    is_minimized: bool = False

    @property
    def login(self) -> str:
        return self.author.login if self.author else "ghost"


class _PageInfo(Struct, rename="camel"):
    has_previous_page: bool = False
    start_cursor: str | None = None


class _Page(Struct, Generic[T], rename="camel"):
    nodes: list[T]
    total_count: int = 0
    page_info: _PageInfo = field(default_factory=_PageInfo)


class _Thread(Struct, rename="camel"):
    is_resolved: bool
    is_outdated: bool
    path: str
    line: int | None
    original_line: int | None
    opening: _Page[Words]
    comments: _Page[Words]


class _Written(Struct, rename="camel"):
    reviews: _Page[Words]
    comments: _Page[Words]
    review_threads: _Page[_Thread]


class _Repository(Struct, rename="camel"):
    pull_request: _Written


class _Data(Struct):
    repository: _Repository


class _Answer(Struct):
    data: _Data


class Discussion(NamedTuple):
    """An unresolved thread, or one comment that belongs to no line."""

    comments: tuple[Words, ...]
    place: str = ""
    outdated: bool = False  # Its line has changed since.
    skipped: int = 0  # How many replies after the first comment were not read.

    @property
    def summary(self) -> OpenComment:
        last = self.comments[-1]
        return OpenComment(
            id=last.id,
            author=last.login,
            own=last.viewer_did_author,
            place=self.place,
            excerpt=" ".join(last.body.split())[:MAX_EXCERPT_CHARS],
        )


async def read_discussions(root: str, url: str) -> list[Discussion]:
    address = PullRequestAddress.of(url)
    asking = ["api", f"--hostname={address.host}", "graphql", "-f", f"query={_QUERY}"]
    asking += ["-f", f"owner={address.owner}", "-f", f"name={address.name}"]
    asking += ["-F", f"number={address.number}"]
    threads, cursor = list[_Thread](), list[str]()
    # `--paginate` has no limit, and starts at the oldest thread.
    for _ in range(MAX_THREAD_PAGES):
        answer = decode_output(await run_gh(root, *asking, *cursor), _Answer)
        written = answer.data.repository.pull_request
        threads = written.review_threads.nodes + threads
        if not (page := written.review_threads.page_info).has_previous_page:
            break
        cursor = ["-f", f"before={page.start_cursor}"]
    general = _open_remarks(written.reviews.nodes, written.comments.nodes)
    return [*(Discussion((each,)) for each in general), *_open_threads(threads)][-MAX_OPEN:]


def _open_remarks(reviews: list[Words], comments: list[Words]) -> list[Words]:
    """These cannot be resolved. A reviewer's approval closes what they wrote in their reviews."""
    found: list[Words] = []
    for review in reviews:
        if review.state == "APPROVED":
            found = [each for each in found if each.login != review.login]
        elif review.state in ("CHANGES_REQUESTED", "COMMENTED") and review.body.strip():
            found.append(review)
    # Outside reviews, bots report on previews and coverage, and ask for nothing.
    by_people = (each for each in comments if not (each.author and each.author.kind == "Bot"))
    return found + [each for each in by_people if not each.is_minimized]


def _open_threads(threads: list[_Thread]) -> list[Discussion]:
    found = []
    for thread in threads:
        read = {each.id: each for each in (*thread.opening.nodes, *thread.comments.nodes)}
        # A pending comment belongs to a review that the user has not submitted yet.
        comments = tuple(each for each in read.values() if each.state != "PENDING")
        if comments and not thread.is_resolved:
            line = thread.line or thread.original_line
            place = f"{thread.path}:{line}" if line else thread.path
            skipped = max(0, thread.comments.total_count - len(read))
            found.append(Discussion(comments, place, thread.is_outdated, skipped))
    return found
