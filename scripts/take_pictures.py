"""Retakes the manual's pictures from `moorage demo`. Run `scripts/build` first."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

from tests.support.browser import launch

DOCS = Path(__file__).parents[1] / "docs"
WIDTH = 1440
PATIENCE_MS = 60_000


def save(page: Page, name: str, height: int) -> None:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.mouse.move(0, 0)
    # The pause lets the terminals fit their new size.
    page.wait_for_timeout(1500)
    page.screenshot(path=DOCS / f"{name}.png", animations="disabled")


def leader(page: Page, key: str) -> None:
    page.keyboard.press("Control+;")
    page.keyboard.press(key)


def task(page: Page, title: str) -> Locator:
    return page.locator("[data-task]", has=page.get_by_text(title, exact=True))


def choose(row: Locator, action: str) -> None:
    row.get_by_role("button", name="More").click()
    row.page.get_by_role("menuitem", name=action).first.click()


def take_pictures(page: Page) -> None:
    currency = task(page, "Show prices with a currency")
    expect(task(page, "Remove the old CSV export")).to_contain_text("May I delete")
    expect(currency.locator("[data-check=failing]")).to_be_visible()
    for title in ("Add a discount code", "Charge for shipping"):
        expect(task(page, title).locator("[data-check=passing]")).to_be_visible()
        expect(task(page, title)).to_contain_text("+")
    save(page, "fleet", 500)

    choose(task(page, "Add a discount code"), "Review")
    page.locator("[data-kind=added] .diff-text", has_text="CODES.get").wait_for()
    save(page, "review", 600)

    leader(page, "Shift+F")
    choose(currency, "Prompt…")
    page.keyboard.type("The test for labels fails. Keep the cents.")
    page.keyboard.press("Control+Enter")
    expect(currency.locator("[data-check=passing]")).to_be_visible()
    choose(currency, "Terminal")
    page.locator(".xterm").first.wait_for()
    leader(page, "Shift+C")
    page.locator("code", has_text="bread: $2.25").wait_for()
    save(page, "conversation", 500)


def main() -> None:
    expect.set_options(timeout=PATIENCE_MS)
    argv = [sys.executable, "-m", "moorage", "demo", "--no-open", "--json"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as demo, sync_playwright() as playwright:
        try:
            assert demo.stdout is not None
            page = launch(playwright).new_page(color_scheme="dark")
            page.set_default_timeout(PATIENCE_MS)
            page.goto(json.loads(demo.stdout.readline())["url"])
            take_pictures(page)
        finally:
            demo.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
