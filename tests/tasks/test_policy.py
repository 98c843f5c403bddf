"""The decisions of the task queue and the memory guard."""

import pytest

from moorage.agents import profiles
from moorage.host.resources.machine import Memory, is_short, reserve_of, within_cgroups
from moorage.hub.agents.memory_guard import IdleAgent, agents_to_sleep
from moorage.hub.repos.agent_options import with_choices
from moorage.hub.task_queue import waits
from moorage.hub.task_queue.policy import Candidate, Need, decide, need_of, room_on
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.resources import HostResources, ResourceUse
from moorage.protocol.runs import Invocation, Waiting
from moorage.protocol.sensed import PullRequest
from moorage.protocol.worktree_states import WorktreeState

KNOWN, GUESS = Need(100, measured=True), Need(400, measured=False)


def room(*, used=0, available=10_000, at_work=(), budget=0, short=False):
    sample = HostResources(
        total_bytes=20_000,
        available_bytes=available,
        reserve_bytes=1000,
        short=short,
        terminals={"t": ResourceUse(memory_bytes=used)},
    )
    return room_on(sample, at_work, budget=budget, eco=False)


@pytest.mark.parametrize(
    ("need", "slots", "memory", "starts", "reason", "lacking"),
    [
        pytest.param(KNOWN, 2, {}, 2, "slot", None, id="slots"),
        pytest.param(KNOWN, -1, {}, 0, "slot", None, id="more at work than the limit"),
        pytest.param(KNOWN, 9, {"budget": 350, "used": 100}, 2, "memory", 150, id="budget"),
        pytest.param(KNOWN, 3, {"budget": 350, "used": 100}, 2, "memory", 50, id="one slot left"),
        pytest.param(KNOWN, 9, {"available": 1150}, 1, "memory", 250, id="the machine's spare"),
        pytest.param(KNOWN, 9, {"available": 1150, "budget": 9000}, 1, "memory", 250, id="both"),
        pytest.param(KNOWN, 1, {"available": 1200, "short": True}, 0, "memory", 100, id="short"),
        pytest.param(
            *(KNOWN, 1, {"budget": 190, "used": 10, "at_work": [(10, KNOWN)]}, 0, "memory", 10),
            id="a task that has just started will grow",
        ),
        pytest.param(GUESS, 2, {"budget": 300}, 1, "memory", 500, id="one starts to be measured"),
        pytest.param(GUESS, 1, {"budget": 300, "used": 200}, 0, "memory", 300, id="not if full"),
    ],
)
def test_how_many_start(need, slots, memory, starts, reason, lacking):
    queue = [Candidate(key, "here", need) for key in "abcd"]
    decision = decide(queue, working=10 - slots, max_working=10, rooms={"here": room(**memory)})
    assert decision.start == list("abcd"[:starts])
    assert {waiting.reason for waiting in decision.waiting.values()} == {reason}
    assert decision.lacking.get("here") == lacking


def test_a_task_overtakes_one_that_is_held_but_not_one_that_needs_memory():
    queue = [
        Candidate("held", "here", KNOWN, Waiting("after", "")),
        Candidate("first", "here", KNOWN),
        Candidate("large", "here", Need(900, measured=True)),
        Candidate("small", "here", KNOWN),
        Candidate("elsewhere", "there", KNOWN),
    ]
    rooms = {"here": room(budget=500), "there": room()}
    assert decide(queue, working=0, max_working=9, rooms=rooms).start == ["first", "elsewhere"]


def test_one_huge_run_does_not_set_the_need():
    assert need_of([], 400) == GUESS
    assert need_of([100] * 19 + [9000], 400) == Need(110, measured=True)


def run(key, **fields):
    usual = {"command": "c", "prompt": "", "location": "l", "cwd": "/", "started_at": 0}
    return Invocation(id=key, branch=key, **usual, **fields)


@pytest.mark.parametrize(
    ("others", "reason", "words"),
    [
        ([run("a", outcome="running")], "after", "Waiting for a to land"),
        ([run("a", outcome="done", changed_count=1)], "after", "Waiting for a to land"),
        ([run("a", outcome="done")], "blocked", "a, which changed nothing"),
        ([run("a", outcome="done", worktree="/gone")], "blocked", "removed before it landed"),
        ([run("a", outcome="done", worktree="/gone", kept="https://pr")], "after", "to land"),
        ([run("a", outcome="failed")], "blocked", "a, which failed"),
        ([run("a", outcome="stopped")], "blocked", "a, which was cancelled"),
        ([run("a", waiting=Waiting("blocked", ""))], "blocked", "a, which is blocked"),
        ([run("a-1", group="g", outcome="failed"), run("a-2", group="g")], "after", "for a to"),
        ([], "blocked", "is gone"),
    ],
)
def test_what_a_waiting_task_is_told(others, reason, words):
    runs = {other.id: other for other in others}
    held = waits.held_by(run("z", after=(*runs,) or ("a",)), runs, lambda r: r.worktree == "/gone")
    assert held.reason == reason
    assert words in held.text


@pytest.mark.parametrize(
    ("kept", "state", "pr", "landed"),
    [
        pytest.param("merged into main", {"ahead": 1}, None, True, id="kept"),
        pytest.param("committed", {"ahead": 1}, None, False, id="only committed"),
        pytest.param("https://pr", {"ahead": 1}, "open", False, id="open pull request"),
        pytest.param(None, {"ahead": 1}, "merged", True, id="merged pull request"),
        pytest.param(None, {}, None, True, id="merged by hand"),
        pytest.param(None, {"dirty": True}, None, False, id="more is uncommitted"),
        pytest.param(None, {"head": "start"}, None, False, id="discarded"),
    ],
)
def test_what_counts_as_landed(kept, state, pr, landed):
    now = WorktreeState(path="/", tree="t", target="main", **{"head": "later"} | state)
    pull = pr and PullRequest(number=1, url="", state=pr)
    done = run("a", outcome="done", changed_count=1, kept=kept)
    assert waits.has_landed(done, "start", now, pull) is landed


def test_just_enough_agents_sleep_and_the_least_recently_seen_first():
    idle = [IdleAgent(9, 1, "seen", 100), IdleAgent(0, 5, "new", 100), IdleAgent(0, 2, "old", 100)]
    assert agents_to_sleep(idle, 101) == ["old", "new"]
    assert agents_to_sleep(idle, 0) == []


@pytest.mark.parametrize(
    ("files", "memory"),
    [
        pytest.param({}, (8000, 5000), id="no cgroups"),
        pytest.param({"cgroup": "0::/a", "a/memory.max": "max"}, (8000, 5000), id="no limit"),
        pytest.param(
            {"cgroup": "0::/a/b", "a/memory.max": 2000, "a/memory.current": 1500}
            | {"a/b/memory.max": "max", "a/memory.stat": "anon 1000\ninactive_file 500"},
            (2000, 1000),
            id="a parent's limit, without the page cache",
        ),
        pytest.param(
            {"cgroup": "3:cpu:/x\n4:memory:/docker/1", "memory/memory.limit_in_bytes": 1000}
            | {"memory/memory.usage_in_bytes": 700, "memory/memory.stat": "total_active_file 100"},
            (1000, 400),
            id="version 1 in a container",
        ),
    ],
)
def test_a_cgroup_lowers_the_memory(tmp_path, files, memory):
    for name, content in files.items():
        path = tmp_path / ("proc/self" if name == "cgroup" else "sys/fs/cgroup") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    assert within_cgroups(Memory(8000, 5000), tmp_path) == memory


def test_the_reserve_and_the_end_of_a_shortage():
    assert [reserve_of(mb * 10**6, 0) // 10**6 for mb in (400, 2000, 32_000)] == [100, 256, 1600]
    assert [is_short(110, 100, was_short=was) for was in (False, True)] == [False, True]


def chosen(argv, model=None, mode=None):
    return with_choices("c", Command(argv), profiles.in_force({}).values(), model, mode).argv


def test_a_model_and_a_mode_come_right_after_the_agents_program():
    assert chosen(("npx", "@google/gemini-cli", "-i={prompt}"), "pro", "plan")[2:] == (
        *("--model", "pro", "--approval-mode", "plan", "-i={prompt}"),
    )


@pytest.mark.parametrize(
    ("argv", "choice", "message"),
    [
        (("make",), {"model": "pro"}, "cannot be chosen"),
        (("gemini", "--model=x"), {"model": "pro"}, "cannot be chosen"),
        (("gemini",), {"model": "--dangerous"}, "cannot be a model's name"),
        (("gemini",), {"mode": "wild"}, "no permission mode 'wild'; it has .*plan"),
    ],
)
def test_a_choice_that_the_command_cannot_take(argv, choice, message):
    with pytest.raises(MoorageError, match=message):
        chosen(argv, **choice)
