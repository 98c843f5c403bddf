"""Putting the fake `gh` on an instance's PATH, and playing GitHub's part for one repository."""

import contextlib
import fcntl
import json
import os
import sys
from pathlib import Path

from tests.support.repo import Repo

PROGRAM = Path(__file__).with_name("fake_gh_program.py")


def words(author, body, **fields):
    """A comment or a review. `me` is the user, and an author that ends in `bot` is one."""
    who = {"login": author, "__typename": "Bot" if author.endswith("bot") else "User"}
    made = {"id": os.urandom(6).hex(), "body": body, "author": who}
    return made | {"viewerDidAuthor": author == "me"} | fields


def thread(*comments, line=1, **fields):
    place = {"path": "a.txt", "line": line, "originalLine": line, "comments": list(comments)}
    return place | {"isResolved": False, "isOutdated": False} | fields


class FakeGitHub:
    """Gives `repo` the remote `origin`, which has its branch `main`."""

    def __init__(self, repo):
        self.remote = Repo(repo.instance, repo.path.with_suffix(".github"))
        repo.git("init", "--quiet", "--bare", self.remote.path)
        self._file = self.remote.path / "github.json"
        self._file.write_text(json.dumps({"pulls": [], "checks": {}, "jobs": {}, "calls": []}))
        program = repo.instance.bin / "gh"
        if not program.exists():
            program.write_text(f"#!{sys.executable} -S\n{PROGRAM.read_text()}")
            program.chmod(0o755)
        repo.git("remote", "add", "origin", self.remote.path)
        repo.git("push", "--quiet", "--set-upstream", "origin", "main")

    @property
    def state(self):
        return json.loads(self._file.read_text())

    @contextlib.contextmanager
    def editing(self):
        with (self.remote.path / "github.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = self.state
            yield state
            self._file.write_text(json.dumps(state))

    def set(self, **switches):
        """`offline`, `signed_out`, `fine_grained_token`, `protected` or `merge_queue`."""
        with self.editing() as state:
            state |= switches

    def add(self, **written):
        """Add `threads`, `reviews` or `comments` to the newest pull request."""
        with self.editing() as state:
            pull = state["pulls"][-1]
            pull["updatedAt"] = os.urandom(6).hex()
            for kind, more in written.items():
                pull[kind] += more

    def check(self, name, conclusion, log="", *, run_in_progress=False, url=None):
        """Report a job of GitHub Actions on the last commit of the newest pull request."""
        with self.editing() as state:
            job = str(len(state["jobs"]) + 1)
            state["jobs"][job] = {"name": name, "log": log, "run_in_progress": run_in_progress}
            head = self.remote.git("rev-parse", state["pulls"][-1]["headRefName"])
            run = {"__typename": "CheckRun", "name": name, "workflowName": "CI"}
            run |= {"conclusion": conclusion, "startedAt": f"2026-01-01T00:00:{job:0>2}Z"}
            run["detailsUrl"] = url or f"https://github.com/acme/app/actions/runs/1/job/{job}"
            state["checks"].setdefault(head, []).append(run)
