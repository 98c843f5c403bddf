"""One key starts a worktree's dev server and previews it."""

import socket

from playwright.sync_api import expect

from tests.repo.test_ports import SERVE, repo_file
from tests.support.repo import Repo
from tests.support.workspace import button


def test_the_dev_server_is_trusted_started_previewed_and_torn_down(moorage, open_app):
    # The server ignores the port that it is given, as many do.
    scripts = repo_file(dev=f"{SERVE} $((PORT + 3))", teardown="exit 3")
    repo = Repo.create(moorage, scripts | {"index.html": "<h1>The shop</h1>"}, "shop")
    folder = moorage.run("worktree", "new", "fix-cart", cwd=repo.path).stdout.strip()
    shell = moorage.shell(cwd=folder)
    moorage.until(shell, lambda t: t.git)
    app = open_app(moorage)
    app.open(shell)
    taken = moorage.json("worktree", "ports", cwd=folder)["port"]
    with socket.create_server(("127.0.0.1", taken)):
        app.leader("Shift+B")
        expect(app.page.get_by_role("dialog")).to_contain_text("Teardown: exit 3")
        button(app, "Trust and run").click()
        expect(app.page.get_by_role("dialog")).to_contain_text(f"Port {taken} is in use")
        button(app, "Use other ports").click()
    expect(app.page.frame_locator("iframe.preview").locator("h1")).to_have_text("The shop")
    port = moorage.json("worktree", "ports", cwd=folder)["port"]
    mark = app.page.locator(".sidebar .port")
    expect(mark).to_have_text(f":{port + 3}")
    app.check_accessibility()

    mark.click(button="right")
    app.page.get_by_role("menuitem", name="Remove worktree").click()
    button(app, "Remove").click()
    expect(app.page.get_by_role("dialog")).to_contain_text("without its teardown")
    button(app, "Remove").click()
    expect(app.page.locator(".toasts")).to_contain_text("Removed fix-cart")
    assert repo.worktrees() == [str(repo.path)]
