"""Runs go from a finished turn to main, in the app."""

from playwright.sync_api import expect

from moorage.protocol.agents import Prompt
from moorage.protocol.runs import ShowRun, StartRuns, WaitRun
from tests.repo.test_keep import LONG, add
from tests.support.checks import CHECK_FILES
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import button, row, run_action

# Each run of the fan-out does the task in its own way.
TASK = """case $(git branch --show-current) in
*-1) echo 'a BUG' > a.txt; echo one > one.txt ;;
*-2) echo second > a.txt ;;
*-3) sed -e 's/^line 1$/wanted/' -e 's/^line 30$/debugging/' long > new; mv new long
     echo hunter2 > key ;;
esac
"""


def test_three_runs_go_through_a_failing_check_a_fix_a_conflict_and_a_partial_keep(
    agents, open_app
):
    moorage = agents.instance
    moorage.set("worktrees.check", "sh check.sh")
    repo = Repo.create(moorage, CHECK_FILES | {"task.sh": TASK, "long": LONG})
    started = moorage.call(StartRuns(("fake",), str(repo.path), "run sh task.sh", worktrees=3))
    runs = [moorage.call(WaitRun(run.id)) for run in started]
    app = open_app(moorage, f"page=review&run={runs[0].id}")
    page, keep = app.page, app.page.get_by_role("dialog", name="Keep")
    first, second, third = (page.locator(f'.run[data-run="{run.id}"]') for run in runs)

    def expect_check(where, status):
        expect(where.locator("[data-check]")).to_have_attribute("data-check", status)

    def wait_for_prompt(run, text):
        wait_until(lambda: text in str(agents.conversation(agents.session(run.terminal))))

    def keep_as_listed(*files):
        expect(keep.locator("[data-file]")).to_contain_text(list(files))
        for rival in keep.get_by_role("group", name="to remove").get_by_role("checkbox").all():
            rival.uncheck()
        expect(button(app, "Keep")).to_be_enabled()
        app.press("Control+Enter")
        expect(keep).to_have_count(0)

    # The run that broke the check looks different from those that passed.
    for column, status in ((first, "failing"), (second, "passing"), (third, "passing")):
        expect_check(column, status)
    expect_check(page.locator(".tree-row[data-worktree]", has_text=runs[0].branch), "failing")
    app.check_accessibility()
    app.press("c")
    expect(page.get_by_role("region", name="Output")).to_have_text("checking\na.txt:a BUG\n")
    app.check_accessibility()
    moorage.call(Prompt(runs[2].terminal, "hold"))
    expect(row(app, runs[2].terminal).locator("[data-status=working]")).to_be_visible()
    app.press("Escape", "k")
    expect(button(app, "Keep, and remove 1")).to_be_visible()  # Not the rival that is at work.
    moorage.send(runs[2].terminal, ".")
    expect(keep).to_contain_text("The check failed: a.txt:a BUG")
    app.press("Escape", "f")
    wait_for_prompt(runs[0], "> a.txt:a BUG")
    expect(button(app, "Sent to the agent")).to_be_disabled()

    agents.turn(runs[0].terminal, "write a.txt first")
    expect_check(first, "passing")
    app.press("k")
    keep_as_listed("a.txt", "one.txt")
    expect(first).to_contain_text("merged into main", ignore_case=True)

    expect(second).to_contain_text("Conflicts with main in a.txt")
    second.get_by_role("button", name="Keep…").click()
    expect(button(app, "Keep, and remove 2")).to_be_disabled()
    keep.get_by_role("button", name="Ask the agent to resolve").click()
    wait_for_prompt(runs[1], "resolve the conflicts in a.txt")
    resolving = "git commit -qam Second && git merge main || echo both > a.txt && git add a.txt"
    agents.turn(runs[1].terminal, f"run {resolving}")
    expect(second).not_to_contain_text("Conflicts")
    expect(second.locator("[data-kind=added] .diff-text")).to_have_text(["both"])
    expect_check(second, "passing")
    second.get_by_role("button", name="Keep…").click()
    keep_as_listed("a.txt")

    third.get_by_role("button", name="Keep…").click()
    keep.locator('[data-file="key"]').get_by_role("checkbox").uncheck()
    app.press("ArrowDown", "ArrowRight")
    keep.locator(".keep-hunk", has_text="debugging").get_by_role("checkbox").uncheck()
    keep_as_listed("key", "long")
    expect(third.locator("[data-kind=added] .diff-text")).to_have_text(["hunter2", "debugging"])
    assert moorage.call(ShowRun(runs[2].id)).kept == "partly merged into main"
    assert (repo.read("a.txt"), repo.read("one.txt")) == ("both\n", "one\n")
    assert repo.read("long") == LONG.replace("line 1\n", "wanted\n")
    assert repo.git("log", "main", "--", "key") == ""


def test_several_land_as_listed_and_a_failure_is_sent_from_the_inbox(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance, CHECK_FILES)
    moorage.set("worktrees.check", "sh check.sh")
    worktrees = {name: add(repo, name) for name in ("cat", "dog", "fish")}
    for name, worktree in worktrees.items():
        worktree.write({name: ""})
    shell, agent = moorage.shell(cwd=repo.path), agents.idle(cwd=worktrees["cat"].path)
    moorage.until(shell, lambda t: t.git)
    app = open_app(moorage, f"terminal={shell}")
    app.focused(shell)
    run_action(app, "land several")
    dialog = app.page.get_by_role("dialog")
    button(app, "Tick all").click()
    button(app, "Land dog earlier").click()
    expect(dialog.locator("li code")).to_have_text(["dog", "cat", "fish"])
    app.check_accessibility()
    worktrees["fish"].write({"unseen": ""})
    button(app, "Land 3 worktrees").click()
    expect(dialog).to_have_accessible_name("Landed 1 of 3, and set 2 aside")
    expect(dialog.locator("li")).to_contain_text(["Landed in main", "they fight", "in unseen"])
    assert repo.git("ls-files").split() == ["a.txt", "check.sh", "dog"]
    app.check_accessibility()
    app.press("Escape")

    agents.turn(agent, "write cat purrs")
    run_action(app, "inbox")
    notice = app.page.locator("[data-notice=check]", has_text="they fight")
    notice.get_by_role("button", name="Send the failure").click(trial=True)
    notice.press("f")
    wait_until(lambda: "> they fight" in str(agents.conversation(agents.session(agent))))
    expect(notice).to_have_count(0)
