"""A new user's first minute: the empty app, the proposed commands, and the demo."""

import json
import runpy
import signal
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from moorage.demo import sample, stand_in
from moorage.host.repos.first_steps.proposals import propose
from tests.support.fake_agent import FakeAgent
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import button


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (
            package(test="vitest", dev="vite") | {"package-lock.json": ""},
            ("npm ci", "CI=true npm run test", "npm run dev -- --port $MOORAGE_PORT"),
        ),
        (
            package(test="echo no test specified", start="node .") | {"yarn.lock": ""},
            ("yarn install", "", "PORT=$MOORAGE_PORT yarn run start"),
        ),
        (
            {"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""},
            ("uv sync", "uv run python3 -m pytest", ""),
        ),
        ({"Makefile": "dev := 1\ninstall:\ntest: build\n", "go.mod": ""}, ("", "make test", "")),
        ({"package.json": "{", "Cargo.toml": ""}, ("", "cargo test", "")),
        ({"README.md": ""}, ("", "", "")),
    ],
)
def test_proposals(files, wanted):
    proposed = propose(files)
    assert (proposed.setup, proposed.check, proposed.dev) == wanted


def test_three_steps_lead_to_a_checked_first_task(moorage, open_app):
    repo = Repo.create(moorage, {"Makefile": "test:\n\ttrue\n"}, name="shop")
    app = open_app(moorage)
    steps = app.page.locator(".first-steps")
    expect(steps).to_contain_text("None was found")
    button(app, "codex").click()
    expect(steps).to_contain_text("npm install -g @openai/codex")
    app.check_accessibility()
    agent = FakeAgent(moorage)
    button(app, "Look again").click()
    expect(steps).to_contain_text("Found:fake-agent")

    steps.get_by_role("button", name="shop").click()
    button(app, "Review the commands…").click()
    check = app.page.get_by_label("Check", exact=True)
    expect(check).to_have_value("make test")
    check.fill('test -f "new.txt"')
    app.press("Control+Enter")
    expect(button(app, "Review the commands…")).to_have_count(0)
    assert repo.read(".moorage.toml") == '[worktrees]\ncheck = "test -f \\"new.txt\\""\n'

    steps.get_by_role("button", name="New task").click()
    app.type("write new.txt hello")
    app.press("Control+Enter")
    expect(app.page.locator(".sidebar [data-check=passing]")).to_be_visible()
    assert Path(agent.launches()[-1]["cwd"]).parent.name.endswith(".worktrees")


def test_the_demo_can_be_worked_through_and_leaves_nothing(stopped_moorage, open_app):
    (temporary := stopped_moorage.folder / "tmp").mkdir()
    files_before = set(stopped_moorage.folder.rglob("*"))
    flags = ("demo", "--no-open", "--json")
    with stopped_moorage.popen(*flags, env={"TMPDIR": str(temporary)}) as demo:
        try:
            app = open_app(stopped_moorage, url=json.loads(demo.stdout.readline())["url"]).online()
            page = app.page
            expect(page.get_by_text("scripted stand-ins")).to_be_visible()

            def task(words):
                return page.locator("[data-task]", has_text=words)

            expect(task("CSV export")).to_contain_text("May I delete export.py?")
            expect(task("CSV export").locator(".fleet-tokens")).not_to_be_empty()
            expect(task("Document the")).to_have_attribute("data-group", "waiting")
            expect(
                task("Add a discount code").first.locator("[data-check=passing]")
            ).to_be_visible()
            expect(task("currency").locator("[data-check=failing]")).to_be_visible()
            task("currency").get_by_role("button", name="More").click()
            page.get_by_role("menuitem", name="Prompt…").click()
            app.type("Keep the cents")
            app.press("Control+Enter")
            expect(task("currency").locator("[data-check=passing]")).to_be_visible()
            app.leader("i")
            page.locator('[data-choice="1"]:not([data-held])').click()
            expect(page.get_by_text("Nothing imported it.")).to_be_visible()
            page.context.close()
        finally:
            demo.send_signal(signal.SIGKILL)

    def users():
        found = psutil.process_iter(["environ", "pid"])
        return [p for p in found if str(temporary) in (p.info["environ"] or {}).get("HOME", "")]

    wait_until(lambda: not any(temporary.iterdir()) and not users())
    assert set(stopped_moorage.folder.rglob("*")) == files_before


@pytest.mark.parametrize("step", [1, -1])
def test_the_stand_in_resolves_the_demos_conflict(stopped_moorage, monkeypatch, step):
    landed, waiting = ("Add a discount code", "Charge for shipping")[::step]
    repo = Repo.create(stopped_moorage, sample.FILES)
    stopped_moorage.lend_environment(monkeypatch)
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(stand_in, "work", lambda _: None)
    stand_in.Conversation("first").take_turn(landed)
    repo.commit({})
    repo.git("switch", "--quiet", "-c", "work", "main~")
    second = stand_in.Conversation("second")
    second.take_turn(waiting)
    second.take_turn("Merge main, and resolve the conflicts in cart.py")
    assert repo.git("status", "--porcelain") + repo.git("rev-list", "work..main") == ""
    assert runpy.run_path("cart.py")["total"]([50], "WELCOME") == pytest.approx(49.9)
