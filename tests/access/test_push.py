"""Push notifications, and pairing through Tailscale."""

import json
from typing import get_args
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from moorage.hub.push.messages import push_message
from moorage.protocol.attention import Notice, NoticeKind
from moorage.protocol.push import SubscribePush
from tests.support.instance import wait_until
from tests.support.workspace import PHONE, button, run_action

# Chromium would subscribe with its maker's service, so the test's own takes its place.
OWN_SERVICE = """
Notification.requestPermission = async () => "granted";
PushManager.prototype.getSubscription = async () => null;
PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
  window.serverKey = applicationServerKey;
  return { ...SUBSCRIPTION, toJSON: () => (SUBSCRIPTION) };
};"""
TAILSCALE = """#!/bin/sh
case "$*" in
  "status --json") echo '{"BackendState": "Running", "Self": {"DNSName": "box.tail.test."}}' ;;
  "serve status --json") cat ~/served ;;
  *) echo "$*" > ~/asked ;;
esac
"""


@pytest.mark.parametrize("kind", get_args(NoticeKind))
def test_any_notice_fits_in_a_message(kind):
    notice = Notice(id="n", terminal="t", kind=kind, at=0, text="\x01" * 9000)
    assert len(push_message(notice, "\x01" * 100, hide_text=False)) < 3900


def test_a_phone_is_told_once_while_nobody_is_at_a_page(fake_agent, push_service, open_app):
    moorage, received = fake_agent.instance, push_service.received
    script = OWN_SERVICE.replace("SUBSCRIPTION", json.dumps(push_service.subscription))
    phone = open_app(moorage, "tab=inbox", before=lambda p: p.add_init_script(script), **PHONE)
    with phone.page.context.expect_event("serviceworker") as started:
        button(phone, "Notify me").tap()
    (device,) = moorage.watch("push_devices", list)
    seen, asker = fake_agent.idle(name="seen"), fake_agent.idle(name="api")
    fake_agent.turn(seen, "say While you were here.")
    expect(phone.page.get_by_text("While you were here.")).to_be_visible()

    moorage.set("attention.presence_seconds", 0)
    moorage.restart()
    phone.online()
    moorage.run("prompt", asker, "ask May I push?", "--wait", status=None)
    (message,) = wait_until(lambda: received)
    assert (message["title"], message["body"]) == ("api: Needs you", "permission: May I push?")
    assert message["key"] == phone.page.evaluate("serverKey")

    shown = started.value.evaluate(
        """async (message) => {
            let shown;
            registration.showNotification = async (title, rest) => (shown = { title, ...rest });
            ExtendableEvent.prototype.waitUntil = (work) => work.catch(() => {});
            dispatchEvent(new PushEvent("push", { data: JSON.stringify(message) }));
            const notification = { ...shown, close() {} };
            const tap = new ExtendableEvent("notificationclick");
            dispatchEvent(Object.assign(tap, { notification }));
            return shown;
        }""",
        message,
    )
    assert shown["body"] == message["body"]
    expect(phone.page.locator("article").first).to_contain_text("May I push?")
    phone.page.context.close()

    address = push_service.subscription
    moorage.call(SubscribePush(device, address["endpoint"], **address["keys"], hide_text=True))
    push_service.status = 410
    moorage.run("answer", asker, "1")
    moorage.watch("push_devices", lambda devices: not devices)
    assert [(each["title"], each["body"]) for each in received[1:]] == [("Moorage: Finished", "")]


def test_pairing_sets_up_tailscale_and_closes_when_the_code_is_used(moorage, open_app):
    (moorage.bin / "tailscale").write_text(TAILSCALE)
    (moorage.bin / "tailscale").chmod(0o755)
    (served := moorage.user_home / "served").write_text('{"TCP": {"443": {"HTTPS": true}}}')
    desk = open_app(moorage)
    run_action(desk, "pair a phone")
    button(desk, "Serve it").click()
    expect(desk.page.get_by_text("Tailscale serves something else")).to_be_visible()
    served.write_text("{}")
    button(desk, "Serve it").click()
    expect(desk.page.get_by_role("img", name="QR code")).to_be_visible()
    desk.check_accessibility()
    local = f"http://{urlsplit(desk.page.url).netloc}"
    assert (moorage.user_home / "asked").read_text() == f"serve --bg {local}\n"

    button(desk, "Copy the link").click()
    link = wait_until(lambda: desk.page.evaluate("navigator.clipboard.readText()"))
    assert link.startswith("https://box.tail.test/#code=")
    open_app(moorage, url=link.replace("https://box.tail.test", local), **PHONE).online()
    expect(desk.page.get_by_role("dialog")).to_have_count(0)
