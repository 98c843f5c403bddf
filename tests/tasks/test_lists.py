"""Reading a task list, and naming its tasks."""

import pytest

from moorage.hub.task_queue.planning import plan, short_name
from moorage.hub.task_queue.task_list import parse
from moorage.protocol.errors import MoorageError
from moorage.protocol.tasks import MAX_LIST_BYTES, MAX_QUEUED, Task

TWO = ["Fix login", "Add search"]


@pytest.mark.parametrize(
    ("text", "prompts"),
    [
        pytest.param("Fix login\nAdd search", TWO, id="plain lines"),
        pytest.param("\ufeffFix login \r\n\r\n\r\nAdd search\r\n", TWO, id="from Windows"),
        pytest.param("-\xa0Fix\xa0login\n\x1b[32mAdd search\x1b[m", TWO, id="copied"),
        pytest.param("- Fix login\n* Add search\n-\n", TWO, id="bullets"),
        pytest.param(" 9. Fix login\n10) Add search", TWO, id="aligned numbers"),
        pytest.param("Fix login\n- Add search", TWO, id="a line and a bullet"),
        pytest.param("    Fix login\n    Add search", TWO, id="all indented"),
        pytest.param("- [ ] Fix login\n- [x] Old\n  more\n- [ ] Add search", TWO, id="checkboxes"),
        pytest.param("# Today\nFix login\n## Later\n  - Add search", TWO, id="headings"),
        pytest.param("Today\n=====\nFix login\nAdd search\n---", TWO, id="underlined heading"),
        pytest.param("TODO\nFix login\nFor later:\nAdd search", TWO, id="plain headings"),
        pytest.param("Sprint 4\nBy Ada\n\n- Fix login\n- Add search", TWO, id="introduction"),
        pytest.param("---\ntitle: x\n---\n<!-- a\nb -->\nFix login\nAdd search", TWO, id="notes"),
        pytest.param("#12 is back\n-v is broken", ["#12 is back", "-v is broken"], id="no markers"),
        pytest.param(
            "- Fix:\n  - one\n    more\n\n  Then test\n- Add search",
            ["Fix:\n- one\n  more\n\nThen test", "Add search"],
            id="continuation lines",
        ),
        pytest.param("Fix login\n\tand logout", ["Fix login\nand logout"], id="a tab indents"),
        pytest.param(
            "Fix this\n```\n# no heading\n  after: x\n```\nAdd search",
            ["Fix this\n```\n# no heading\n  after: x\n```", "Add search"],
            id="a code block",
        ),
        pytest.param("Go\n  after: that, test it", ["Go\nafter: that, test it"], id="no option"),
        pytest.param("- [x] Old\n  - [ ] Fix login\n- [ ] Add search", TWO, id="an open child"),
        pytest.param("- Fix login\n- ~~Old~~\n- [-] Older\n- Add search", TWO, id="cancelled"),
        pytest.param("Fix login\nAdd search\n\n- Go", [*TWO, "Go"], id="lines before a bullet"),
        pytest.param("Soon.\n- Fix login\n# B\nLater.\n- Add search\n\nThanks!", TWO, id="prose"),
        pytest.param("A plan\nfor\nus.\n\n- Fix login\n- Add search", TWO, id="a paragraph"),
        pytest.param("- Fix\nlogin\n- Add search", TWO, id="a wrapped item"),
        pytest.param("Here it is:\n```\n- Fix login\n- Add search\n```\n", TWO, id="from a chat"),
        pytest.param("Fix:\n```\nan error\n```", ["Fix:\n```\nan error\n```"], id="one block"),
        pytest.param("# Nothing\n\n", [], id="empty"),
    ],
)
def test_what_counts_as_a_task(text, prompts):
    assert parse(text) == [Task(prompt) for prompt in prompts]


@pytest.mark.parametrize("line", ["After: api", "after:api", "after: api,", "after: api # first"])
def test_an_option_may_be_written_loosely(line):
    assert parse(f"- Draw it\n  {line}") == [Task("Draw it", after=("api",))]


def test_indented_options_are_not_part_of_the_prompt():
    options = "branch: ui", "- after: a, b", "after: c", "agent: x", "model: m", "permissions: plan"
    text = "- Draw it\n  in blue\n" + "".join(f"  {line}\n" for line in options)
    assert parse(text) == [Task("Draw it\nin blue", "ui", ("a", "b", "c"), "x", "m", "plan")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a\n" * (MAX_QUEUED + 1), "has 1,001 tasks", id="too many"),
        pytest.param("a" * (MAX_LIST_BYTES + 1), "split it", id="too long"),
        pytest.param("PK\3\4\0\0", "not text", id="binary"),
    ],
)
def test_a_bad_list_is_refused(text, message):
    with pytest.raises(MoorageError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("Please fix the crash in the user's login form\nnow", "fix-crash-user-login"),
        ("Übersetze das Menü", "ubersetze-das-menu"),
        ("Review https://example.invalid/o/r/pull/12", "review-12"),
        ("Internationalize documentation thoroughly", "internationalize"),
        ("修复登录", "task"),
    ],
)
def test_a_short_name(prompt, name):
    assert short_name(prompt) == name


def planned(*tasks, taken=(), **options):
    earlier = {"old": ["run-1"]}
    return plan(tasks, taken=taken, earlier_runs=lambda name: earlier.get(name, []), **options)


def test_every_run_gets_a_free_name_and_chosen_names_come_first():
    plans = planned(Task("Fix"), Task("x", "fix"), Task("Fix"), Task("Docs"), taken=["Docs/a"])
    assert [each.branches for each in plans] == [["fix-2"], ["fix"], ["fix-3"], ["docs-2"]]
    (rivals,) = planned(Task("Fix"), taken=["me/fix-1"], prefix="me/", copies=2)
    assert rivals.branches == ["me/fix-2", "me/fix-3"]


def test_a_task_that_is_added_to_a_list_waits_for_the_earlier_run():
    plans = planned(Task("1", "old"), Task("2", after=("old",)), taken=["old"])
    assert (plans[1].after_tasks, plans[1].after_runs) == ([], ["run-1"])


def test_a_problem_belongs_to_its_task_alone():
    plans = planned(
        Task("1", "a"),
        Task("2", "a"),
        Task("3", "b", ("c",)),
        Task("4", "c", ("b",)),
        Task("5", "d", ("d",)),
        Task("6", "e", ("nobody",)),
        Task("7", "two words"),
        Task("8", "main"),
        Task("9", after=("a", "b", "old")),
        taken=["main"],
    )
    causes = ["another task", "b → c → b", "b → c → b", "d → d", "nobody", "cannot be", "is taken"]
    for each, cause in zip(plans[1:-1], causes, strict=True):
        assert cause in each.problem
    assert (plans[0].problem, plans[-1].problem) == (None, None)
    assert (plans[-1].after_tasks, plans[-1].after_runs) == ([0, 2], ["run-1"])
