"""A stand-in for `gh`, with its flags, fields, paging, errors and exit statuses.

The remote `origin` is a bare repository, and what GitHub would know is in `github.json` there.
"""

import argparse
import fcntl
import json
import re
import subprocess
import sys
import time
from pathlib import Path

REPO = "github.com/acme/app"
MAX_PAGE = 100


def fail(message, status=1):
    print(message, file=sys.stderr)
    sys.exit(status)


def git(*arguments, remote=False):
    place = ["--git-dir", ORIGIN] if remote else []
    done = subprocess.run(["git", *place, *arguments], capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else None


def tip(branch):
    return git("rev-parse", "--verify", f"refs/heads/{branch}", remote=True)


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def parse(words, values=(), switches=()):
    parser = argparse.ArgumentParser("gh", allow_abbrev=False)
    parser.add_argument("subject", nargs="?")
    for name in values:
        parser.add_argument(name, action="append" if len(name) == 2 else "store")
    for name in switches:
        parser.add_argument(name, action="store_true")
    return parser.parse_args(words)


def only_fields(record, fields):
    for name in fields.split(","):
        if name not in record:
            fail(f'Unknown JSON field: "{name}"')
    return {name: record[name] for name in fields.split(",")}


def find(subject=None):
    """By URL or number, or else by the present branch: the open one, or the newest."""
    branch, pulls = git("branch", "--show-current"), STATE["pulls"]
    if subject:
        return pulls[int(subject.rpartition("/")[2]) - 1]
    ours = [pull for pull in reversed(pulls) if pull["headRefName"] == branch]
    if not ours:
        fail(f'no pull requests found for branch "{branch}"')
    return min(ours, key=lambda pull: pull["state"] != "OPEN")


def merged_tree(pull):
    sides = tip(pull["baseRefName"]), pull["headRefOid"]
    return git("merge-tree", "--write-tree", *sides, remote=True)


def pr_view(words):
    given = parse(words, ["--json"])
    pull = find(given.subject)
    if "statusCheckRollup" in given.json and STATE.get("fine_grained_token"):
        where = "repository.pullRequests.nodes.0.statusCheckRollup.nodes.0.commit.statusCheckRollup"
        fail(f"GraphQL: Resource not accessible by personal access token ({where})")
    known = {
        "mergeable": "MERGEABLE" if merged_tree(pull) else "CONFLICTING",
        "statusCheckRollup": STATE["checks"].get(pull["headRefOid"], []),
    }
    print(json.dumps(only_fields(pull | known, given.json)))


def pr_create(words):
    given = parse(words, ["--base", "--title", "--body"], ["--fill", "--draft"])
    branch = git("branch", "--show-current")
    if not given.fill and None in (given.title, given.body):
        fail("must provide `--title` and `--body` (or `--fill`) when not running interactively")
    if not tip(branch):
        fail("aborted: you must first push the current branch to a remote, or use the --head flag")
    for pull in STATE["pulls"]:
        if (pull["headRefName"], pull["baseRefName"], pull["state"]) == (
            branch,
            given.base,
            "OPEN",
        ):
            names = f'for branch "{branch}" into branch "{given.base}"'
            fail(f"a pull request {names} already exists:\n{pull['url']}")
    if git("rev-list", "--count", f"{given.base}..{branch}", remote=True) == "0":
        cause = f"No commits between {given.base} and {branch} (createPullRequest)"
        fail(f"pull request create failed: GraphQL: {cause}")
    number = len(STATE["pulls"]) + 1
    pull = {"number": number, "url": f"https://{REPO}/pull/{number}", "state": "OPEN"}
    pull |= {"title": given.title or git("log", "-1", "--format=%s"), "body": given.body or ""}
    pull |= {"baseRefName": given.base, "headRefName": branch, "headRefOid": tip(branch)}
    pull |= {"isDraft": given.draft, "reviewDecision": "", "updatedAt": now(), "closedAt": None}
    pull |= {"mergeCommit": None, "reviews": [], "comments": [], "threads": []}
    STATE["pulls"].append(pull)
    print(pull["url"])


def pr_ready(words):
    given = parse(words, switches=["--undo"])
    find(given.subject)["isDraft"] = given.undo


def pr_merge(words):
    given = parse(words, ["--match-head-commit"], ["--merge", "--squash", "--rebase"])
    pull = find(given.subject)
    if STATE.get("protected"):
        fail(
            f"X Pull request acme/app#{pull['number']} is not mergeable: the base branch policy "
            "prohibits the merge.\nTo have the pull request merged after all the requirements "
            "have been met, add the `--auto` flag."
        )
    if not (given.merge or given.squash or given.rebase):
        fail("--merge, --rebase, or --squash required when not running interactively")
    if given.match_head_commit not in (None, pull["headRefOid"]):
        fail("GraphQL: Head branch was modified. Review and try the merge again.")
    if STATE.get("merge_queue"):
        return
    base = pull["baseRefName"]
    parents = ["-p", tip(base), *(["-p", pull["headRefOid"]] if given.merge else [])]
    commit = git("commit-tree", *parents, "-m", pull["title"], merged_tree(pull), remote=True)
    git("update-ref", f"refs/heads/{base}", commit, remote=True)
    pull |= {"state": "MERGED", "closedAt": now(), "mergeCommit": {"oid": commit}}


def repo_view(words):
    repo = {"squashMergeAllowed": True, "mergeCommitAllowed": True, "rebaseMergeAllowed": False}
    repo["viewerDefaultMergeMethod"] = "SQUASH"
    print(json.dumps(only_fields(repo, parse(words, ["--json"]).json)))


def stamped(text):
    return [f"2026-01-02T03:04:05.0000000Z {line}" for line in text.split("\n")]


def run_view(words):
    job = STATE["jobs"][parse(words, ["--repo", "--job"], ["--log-failed"]).job]
    if job["run_in_progress"]:
        fail("run 1 is still in progress; logs will be available when it is complete")
    print("\n".join(f"{job['name']}\tRun tests\t{line}" for line in stamped(job["log"])))


def last_of(nodes, query, field, before=None):
    count = int(re.search(rf"{field}\(last: (\d+)", query)[1])
    if count > MAX_PAGE:
        fail(f"gh: Requesting {count} records on the `{field}` connection exceeds the limit of 100")
    end = len(nodes) if before is None else int(before)
    start = max(0, end - count)
    page = {"hasPreviousPage": start > 0, "startCursor": str(start)}
    return {"nodes": nodes[start:end], "totalCount": len(nodes), "pageInfo": page}


def graphql(fields):
    pull, query = find(fields["number"]), fields["query"]
    inner = query.partition("reviewThreads")[2]
    threads = [
        thread
        | {"opening": {"nodes": thread["comments"][:1]}}
        | {"comments": last_of(thread["comments"], inner, "comments")}
        for thread in pull["threads"]
    ]
    found = {name: last_of(pull[name], query, name) for name in ("reviews", "comments")}
    found["reviewThreads"] = last_of(threads, query, "reviewThreads", fields.get("before"))
    print(json.dumps({"data": {"repository": {"pullRequest": found}}}))


def api(words):
    given = parse(
        words, ["--hostname", "--method", "--input", "-f", "-F"], ["--allow-escape-sequences"]
    )
    path = given.subject.removeprefix("repos/acme/app/")
    if path == "graphql":
        graphql(dict(field.split("=", 1) for field in given.f + given.F))
    elif job := re.fullmatch(r"actions/jobs/(\d+)/logs", path):
        whole = f"Current runner version\n{STATE['jobs'][job[1]]['log']}\nPost job cleanup."
        if "\x1b" in whole and not given.allow_escape_sequences:
            fail("the response contains terminal escape sequences; pass --allow-escape-sequences")
        print("\ufeff" + "\n".join(stamped(whole)))
    elif (given.method, given.input) == ("PATCH", "-") and path.startswith("pulls/"):
        find(path).update(json.load(sys.stdin), updatedAt=now())
    else:
        fail("gh: Not Found (HTTP 404)")


def issues(fields):
    for issue in STATE.get("issues", []):
        issue["url"] = f"https://{REPO}/issues/{issue['number']}"
        yield issue, only_fields(issue, fields)


def issue_list(words):
    given = parse(words, ["--json", "--limit", "--search"])
    wanted = (given.search or "").lower()
    found = [shown for issue, shown in issues(given.json) if wanted in issue["title"].lower()]
    print(json.dumps(found[: int(given.limit or 30)]))


def issue_view(words):
    given = parse(words, ["--json"])
    for issue, shown in issues(given.json):
        if issue["number"] == int(given.subject):
            return print(json.dumps(shown))
    missing = f"an issue or pull request with the number of {given.subject}"
    return fail(f"GraphQL: Could not resolve to {missing}. (repository.issue)")


COMMANDS = {
    "issue list": issue_list,
    "issue view": issue_view,
    "pr view": pr_view,
    "pr create": pr_create,
    "pr ready": pr_ready,
    "pr merge": pr_merge,
    "repo view": repo_view,
    "run view": run_view,
    "api": api,
}


def run(words):
    STATE["calls"].append([git("branch", "--show-current"), *words])
    if STATE.get("signed_out"):
        fail("To get started with GitHub CLI, please run:  gh auth login", 4)
    if STATE.get("offline"):
        fail("error connecting to api.github.com\ncheck your internet connection")
    for pull in STATE["pulls"]:
        if pull["state"] == "OPEN":
            pull["headRefOid"] = tip(pull["headRefName"])
    for name, command in COMMANDS.items():
        if words[: len(name.split())] == name.split():
            return command(words[len(name.split()) :])
    return fail(f'unknown command "{words[0]}" for "gh"')


if __name__ == "__main__":
    ORIGIN = git("remote", "get-url", "origin") or fail("no git remotes found")
    FILE = Path(ORIGIN, "github.json")
    if not FILE.exists():
        fail(
            "none of the git remotes configured for this repository point to a known GitHub host. "
            "To tell gh about a new GitHub host, please use `gh auth login`"
        )
    with Path(ORIGIN, "github.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        STATE = json.loads(FILE.read_text())
        try:
            run(sys.argv[1:])
        finally:
            FILE.with_suffix(".new").write_text(json.dumps(STATE))
            FILE.with_suffix(".new").replace(FILE)
