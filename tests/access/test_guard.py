"""Nothing gets through without a good token, from another site, or under another name."""

import asyncio
import contextlib
import http.client
import json
import ssl
import subprocess
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest
from playwright.sync_api import expect

from moorage.protocol.access import NewToken, Pair
from moorage.protocol.calls import all_calls
from tests.support.network import free_port
from tests.support.workspace import button, run_action

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}
FOREIGN = "other.example"


class Site:
    def __init__(self, moorage, port=None, tls=None):
        self.port = port or urlsplit(moorage.sign_in_url()).port
        self._tls = tls

    def request(self, method, path, token=None, body=b"{}", **headers):
        if self._tls:
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls)
        else:
            connection = http.client.HTTPConnection("127.0.0.1", self.port)
        if path == "/api/socket":
            headers |= UPGRADE | {"Sec-WebSocket-Protocol": f"moorage, token.{token or ''}"}
        elif token:
            headers["Authorization"] = f"Bearer {token}"
        with contextlib.closing(connection):
            connection.request(method, path, body if method == "POST" else None, headers)
            response = connection.getresponse()
            response.body = response.read()
        return response

    def redeem(self, url, **headers):
        body = json.dumps({"code": url.partition("#code=")[2]})
        return self.request("POST", "/api/session", body=body, **headers)


@pytest.fixture
def moorage(tidy_moorage):
    yield tidy_moorage
    tidy_moorage.set("web", None)


def test_every_route_and_message_is_refused_to_a_stranger(moorage):
    site, good, revoked = Site(moorage), moorage.call(NewToken("a")), moorage.call(NewToken("b"))
    (device,) = (each for each in moorage.json("tokens") if each["name"] == "b")
    moorage.run("tokens", "revoke", device["id"])
    routes = [
        ("GET", "/api/socket"),
        ("GET", "/api/device"),
        *(("POST", f"/api/call/{method}") for method in all_calls()),
    ]
    assert len(routes) > 80
    strangers = [
        (None, {}, 401),
        (good[::-1], {}, 401),
        (revoked, {}, 401),
        (good, {"Origin": f"https://{FOREIGN}"}, 403),
        (good, {"Origin": "null"}, 403),
        (good, {"Origin": f"http://127.0.0.1:{site.port + 1}"}, 403),
        (good, {"Host": f"{FOREIGN}:{site.port}"}, 403),
    ]
    for token, headers, status in strangers:
        for route in routes:
            assert site.request(*route, token, **headers).status == status, (route, headers)
        if status == 403:
            assert site.request("GET", "/", **headers).status == 403
            assert site.redeem(moorage.sign_in_url(), **headers).status == 403
    assert moorage.json("ls") == []
    assert site.request("GET", "/api/socket", good).status == 101
    assert site.request("POST", "/api/call/terminal.new", good).status == 200
    assert len(moorage.json("ls")) == 1


def test_a_sign_in_link_works_once_and_the_token_is_stored_nowhere(moorage):
    site, url = Site(moorage), moorage.sign_in_url()
    first = site.redeem(url)
    token = json.loads(first.body)["token"]
    assert first.getheader("Set-Cookie") is None
    assert site.redeem(url).status == 401
    assert site.request("POST", "/api/call/status", token).status == 200
    stored = (path for path in moorage.home.state.rglob("*") if path.is_file())
    assert not [path for path in stored if token.encode() in path.read_bytes()]


def test_it_listens_on_loopback_alone_and_serves_only_the_app(moorage):
    site = Site(moorage)
    sockets = (each for daemon in moorage.daemons() for each in daemon.net_connections("inet"))
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    policy = site.request("GET", "/").getheader("Content-Security-Policy")
    assert {"default-src 'none'", "script-src 'self'"} <= set(policy.split("; "))
    for path in ("/../core.py", "/%2e%2e/core.py", "/assets/..%2f..%2fcore.py", "/%00"):
        assert site.request("GET", path).status == 404
    assert "needs a certificate" in moorage.refusal("settings", "set", "web.listen", "127.0.0.1:1")


def test_a_declared_proxy_origin_works_with_a_token(moorage):
    site, proxy = Site(moorage), {"Origin": f"https://{FOREIGN}", "Host": FOREIGN}
    moorage.set("web.origin", proxy["Origin"])
    url = moorage.json("pair")["url"]
    assert url.startswith(f"https://{FOREIGN}/#code=")
    token = json.loads(site.redeem(url, **proxy).body)["token"]
    assert site.request("POST", "/api/call/terminal.new", **proxy).status == 401
    assert site.request("GET", "/api/socket", **proxy).status == 401
    assert moorage.json("ls") == []
    assert site.request("GET", "/api/socket", token, **proxy).status == 101
    assert site.request("POST", "/api/call/terminal.new", token, **proxy).status == 200
    assert len(moorage.json("ls")) == 1


def test_it_serves_tls_where_it_is_told_to(moorage):
    chain, key, port = moorage.folder / "chain.pem", moorage.folder / "key.pem", free_port()
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    making += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", chain, "-keyout", key]
    subprocess.run(making, check=True, capture_output=True)
    moorage.set("web", {"listen": f"127.0.0.1:{port}", "certificate": str(chain)})
    assert "cannot be used" in moorage.refusal("pair")
    moorage.set("web.key", str(key))
    url = moorage.call(Pair()).url
    assert url.startswith(f"https://127.0.0.1:{port}/#code=")
    assert Site(moorage, port, ssl.create_default_context(cafile=chain)).redeem(url).status == 200


def test_a_socket_that_sends_nonsense_is_told_why_and_dropped(moorage):
    url, token = f"http://127.0.0.1:{Site(moorage).port}/api/socket", moorage.call(NewToken("a"))

    async def talk():
        async with aiohttp.ClientSession() as session:
            socket = await session.ws_connect(url, protocols=["moorage", f"token.{token}"])
            await socket.send_str("hello")
            return [message.data async for message in socket]

    (answer,) = asyncio.run(talk())
    assert b"malformed frame" in answer


def test_a_device_is_paired_by_qr_code_and_signed_out(moorage, open_app):
    moorage.run("tokens", "revoke", "--all")
    moorage.set("web.origin", f"http://localhost:{Site(moorage).port}")
    desk = open_app(moorage)
    run_action(desk, "signed-in devices")
    button(desk, "Pair a phone").click()
    expect(desk.page.get_by_role("img", name="QR code")).to_be_visible()
    desk.check_accessibility()
    button(desk, "Copy the link").click()
    link = desk.until("async () => navigator.clipboard.readText()")
    phone = open_app(moorage, url=link).online()
    # Paired a second time, it is still one device.
    phone.page.goto("about:blank")
    phone.page.goto(moorage.call(Pair()).url)
    phone.online()

    expect(desk.page.get_by_role("dialog")).to_have_count(0)
    expect(desk.page.locator("[data-device]")).to_have_count(2)
    expect(desk.page.locator("[data-device]").first).to_contain_text("last used")
    expect(desk.page.locator("[data-device]").last).to_contain_text("This device")
    expect(desk.page.get_by_text("This device", exact=True)).to_have_count(1)
    desk.check_accessibility()
    button(desk, "Sign out").first.click()
    desk.press("Enter")
    expect(phone.page.get_by_role("heading", name="Sign in to Moorage")).to_be_visible()
    expect(phone.page.locator(".card-command")).to_have_text("moorage pair")
    desk.online()
