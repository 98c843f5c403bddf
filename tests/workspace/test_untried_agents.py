"""The app marks an agent whose profile was never checked with the real program."""

from playwright.sync_api import expect

from tests.agents.test_same_agent import script
from tests.support.repo import Repo
from tests.support.workspace import focused_other_than


def test_its_pane_and_the_new_task_dialog_say_so(moorage, open_app):
    repo = Repo.create(moorage)
    script(moorage, "agy", "echo Ready; read -r line")
    app = open_app(moorage)
    app.leader("o")
    app.type(f"{repo.path}\n")
    shell = focused_other_than(app)
    moorage.until(shell, lambda t: t.git)
    app.type("agy\n")
    expect(app.page.get_by_text("Not tried", exact=True)).to_be_visible()
    app.leader("r")
    app.page.get_by_label("Command", exact=True).select_option("antigravity")
    expect(app.page.get_by_role("dialog")).to_contain_text("antigravity — not tried")
    app.page.emulate_media(color_scheme="dark")
    app.page.set_viewport_size({"width": 390, "height": 700})
