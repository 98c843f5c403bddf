"""The usage page of the app."""

import json
import time

from playwright.sync_api import expect

from tests.support.workspace import run_action


def test_the_page_shows_totals_limits_and_each_grouping(moorage, fake_agent, open_app):
    terminal = fake_agent.idle(name="api")
    app = open_app(moorage)
    run_action(app, "usage")
    page = app.page.locator(".usage")
    expect(page).to_contain_text("No tokens were used")

    limits = [{"minutes": 300, "used_percent": 92, "resets_at": time.time() + 600}]
    gauges = {"kind": "gauges", "total_cost": 1.5, "context_window": 200_000, "limits": limits}
    old = {"kind": "usage", "at": time.time() - 20 * 86_400, "tokens": {"input": 1_000_000}}
    fake_agent.turn(
        terminal, f"record {json.dumps(old)}; tokens 48000 2000; record {json.dumps(gauges)}"
    )
    page.get_by_role("tab", name="30 days").click()
    cells = page.locator("tbody td")
    expect(cells).to_have_text(["25% of 200K", "1.05M", "0", "2K", "$1.50"])
    meter = page.get_by_role("meter", name="5-hour limit of fake-agent")
    expect(meter).to_have_attribute("aria-valuenow", "92")
    app.check_accessibility()

    page.get_by_role("tab", name="Terminals").focus()
    app.press("End", "Enter")
    expect(cells).to_have_text(["48K", "0", "2K", "$1.50", "1M", "0", "0", ""])
    page.get_by_role("tab", name="Terminals").click()
    page.get_by_role("button", name="api").click()
    expect(app.pane(terminal)).to_be_visible()
