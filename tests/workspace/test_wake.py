"""The dialog of a wake that would not bring back the same agent."""

from playwright.sync_api import expect

from tests.support.workspace import button


def test_a_wake_shows_what_differs_and_resumes_only_when_told_to(fake_agent, open_app):
    moorage, account = fake_agent.instance, fake_agent.instance.user_home / "account"
    moorage.set("agent.fake-agent.identity_files", {"~/account": ".+"})
    account.write_text("work")
    fake_agent.turn(terminal := fake_agent.idle(name="api"))
    session = fake_agent.session(terminal)
    moorage.sleep(terminal)
    account.write_text("private")

    app = open_app(moorage)
    button(app, "Wake").click()
    expect(dialog := app.page.get_by_role("dialog")).to_contain_text(f"{account} has changed")
    expect(dialog).not_to_contain_text("--anyway")
    app.check_accessibility()
    assert not moorage.show(terminal).running
    button(app, "Resume anyway").click()
    moorage.until(terminal, lambda t: t.running)
    moorage.wait_text(terminal, f"Resumed {session}")
