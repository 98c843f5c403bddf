"""Reading a review in the app: comments, viewed marks, discards, turns, and what stays shown."""

from playwright.sync_api import expect

from moorage.protocol.runs import WaitRun
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import PHONE, button, expect_panes, focused_other_than, run_action

CODE = "".join(f"value_{n} = {n}\n" for n in range(1, 41))
EDITED = CODE.replace("= 5\n", "= 'five'\n").replace("= 30\n", "= 'thirty'\n")


def line(app, text):
    return app.page.locator(".diff-text", has_text=text)


def test_a_typed_agents_worktree_is_read_commented_on_and_partly_undone(agents, open_app):
    moorage = agents.instance
    repo = Repo.create(moorage, {"app.py": CODE, ".gitattributes": "api.ts linguist-generated\n"})
    agent = agents.idle(cwd=repo.path)
    moorage.until(agent, lambda t: t.git)
    repo.write({"app.py": EDITED, "api.ts": "made\n", "uv.lock": "locked\n"})
    app = open_app(moorage, f"terminal={agent}")
    page = app.page
    app.leader("v")
    expect(page.locator(".diff-text [data-scope=string]").first).to_contain_text("'")
    expect(page.locator(".diff-header", has_text="generated")).to_have_count(2)
    expect(line(app, "made").or_(line(app, "locked"))).to_have_count(0)

    app.press("s")
    changed_row = app.page.locator(".diff-row", has_text="'five'").locator(".diff-text")
    expect(changed_row).to_have_text(["value_5 = 5", "value_5 = 'five'"])
    app.press("s")

    line(app, "'five'").click()
    app.type("\nremove this leftover")
    expect(page.get_by_label("Comment", exact=True)).to_have_value("remove this leftover")
    moorage.watch("comments", lambda all: any(c[0].text.endswith("over") for c in all.values()))
    app.check_accessibility()
    app.reload()
    repo.write({"app.py": f"import os\nimport re\n{EDITED}"})
    above_comment = page.locator(".diff-row:has(+ [data-row=annotation])")
    expect(above_comment).to_have_text("7+value_5 = 'five'")
    app.press("Shift+S")
    expect(page.locator(".toasts")).to_contain_text("Sent 1 comment")
    wait_until(lambda: [turn for turn in moorage.json("turns", agent) if turn["ended_at"]])
    (entry,) = [e for e in agents.conversation(agents.session(agent)) if "prompt" in e]
    assert "app.py:7\n> value_5 = 'five'\nremove this leftover" in entry["prompt"]

    line(app, "'thirty'").click()
    app.press("Shift+X")
    expect(line(app, "'thirty'")).to_have_count(0)
    assert repo.read("app.py") == "import os\nimport re\n" + CODE.replace("= 5\n", "= 'five'\n")
    app.press("Shift+U")
    line(app, "'thirty'").click()
    app.press("v")
    viewed = page.get_by_label("Viewed app.py")
    expect(viewed).to_be_checked()
    expect(page.locator(".diff-line")).to_have_count(0)
    repo.write({"app.py": f"import os\nimport re\n{EDITED}last = 1\n"})
    expect(viewed).not_to_be_checked()
    app.press("w")
    expect(page.locator("[data-kind=added] .diff-text")).to_have_text(["last = 1"])

    line(app, "last = 1").click()
    app.type("\nwhy?")
    app.press("Escape")
    expect(page.locator(".diff-comment")).to_have_text("why?")
    (repo.path / "app.py").unlink()
    expect(page.locator(".diff-comment")).to_contain_text("Outdated")
    button(app, "Delete comment").click()
    expect(page.locator(".diff-comment")).to_have_count(0)

    agents.turn(agent, "write note.txt hello")
    button(app, "Turns").click()
    page.locator('[data-turn="2"] .turn-button').click()
    expect(page.locator(".diff-text")).to_contain_text(["hello"])
    button(app, "Undo turn 2").click()
    expect(page.locator('[data-turn="2"]')).to_contain_text("Undone")
    assert not (repo.path / "note.txt").exists()
    button(app, "Redo turn 2").click()
    expect(button(app, "Undo turn 2")).to_be_visible()
    assert repo.read("note.txt").strip() == "hello"


def test_a_slow_fan_out_is_shown_and_a_phone_stays_on_what_it_reads(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance)
    gate = moorage.user_home / "set-up-may-end"
    moorage.set("worktrees.setup", f"until [ -e {gate} ]; do sleep 0.1; done")
    shell = moorage.shell(cwd=repo.path)
    moorage.until(shell, lambda t: t.git)
    app = open_app(moorage, f"terminal={shell}")
    app.leader("r")
    app.type("write a.txt first")
    app.page.get_by_label("New worktrees").fill("3")
    app.page.get_by_label("Command", exact=True).select_option("fake")
    app.press("Control+Enter")
    focused_other_than(app, shell)
    gate.touch()
    runs = [moorage.call(WaitRun(run["id"])) for run in moorage.json("runs")]
    expect_panes(app, *(run.terminal for run in runs))

    app.leader("v")
    for run in runs:
        expect(app.page.locator(f'[data-run="{run.id}"]')).to_be_in_viewport(ratio=0.99)

    phone = open_app(moorage, **PHONE)
    phone.page.get_by_role("button", name="Review").last.tap()
    phone.page.locator("[data-kind=added] .diff-number").tap()
    phone.type("not this")
    button(phone, "Save").tap()
    moorage.run("run", "fake", "--prompt", "hello", cwd=repo.path)
    expect(phone.page.get_by_role("button", name="All reviews: 2")).to_be_visible()
    expect(phone.page.locator(".run")).to_have_attribute("data-run", runs[0].id)
    phone.check_accessibility()

    moorage.run("worktree", "remove", runs[0].worktree, "--yes")
    expect(phone.page.locator(".run")).to_contain_text("Its worktree has been removed")
    run_action(app, "show unsent line comments")
    expect(app.page.get_by_role("dialog")).to_contain_text("not this")
    app.page.get_by_role("dialog").get_by_label("Delete comment").click()
    expect(phone.page.locator(".diff-comment")).to_have_count(0)


def test_a_file_far_down_a_large_diff_is_found_and_opened_in_the_editor(repo, open_app):
    moorage, opened = repo.instance, repo.instance.user_home / "opened"
    (moorage.bin / "vi").write_text(f'#!/bin/sh\necho "$@" > {opened}\n')
    (moorage.bin / "vi").chmod(0o755)
    repo.write({f"src/file{n:03}.py": f"{CODE}name = 'file{n}'\n" for n in range(200)})
    app = open_app(moorage, f"page=review&location=local&worktree={repo.path}")
    expect(app.page.locator(".diff-line").first).to_be_visible()
    app.type("/file199\n")
    expect(line(app, "'file199'")).to_have_count(1)
    assert app.page.locator(".diff-row").count() < 200
    app.press("End", "e")
    wait_until(opened.exists)
    expect(app.page.locator(".run")).to_be_visible()
    assert opened.read_text() == f"+41 {repo.path}/src/file199.py\n"
