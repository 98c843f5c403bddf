"""The private members of xterm.js that we use are declared in one place, and exist in Chromium."""

import copy
import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import ROOT

WEB = ROOT / "web"
XTERM = WEB / "src/terminal/xterm"
DECLARING_FILES = [XTERM / "internals.ts", XTERM / "browserInternals.ts"]


def output_of(*command, stdin=None):
    done = subprocess.run(command, cwd=WEB, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def bundle(entry, *options):
    return output_of(WEB / "node_modules/.bin/rolldown", entry, "--log-level", "silent", *options)


@pytest.fixture(scope="module")
def declarations():
    """The members of each interface, as the TypeScript compiler reads them."""
    lister = bundle("tools/listInternals.ts", "--platform", "node", "--external", "typescript")
    return json.loads(output_of("node", "--input-type=module", "-", *DECLARING_FILES, stdin=lister))


@pytest.fixture(scope="module")
def checker_script():
    return bundle(XTERM / "testing/checkInternals.ts", "--format", "iife", "--name", "internals")


@pytest.fixture
def page(browser, checker_script):
    """A blank page that has the checker, and the xterm.js that the app is built with."""
    with browser.new_context() as context:
        page = context.new_page()
        page.add_script_tag(content=checker_script)
        yield page


def faults(page, declarations, screen_reader=False):
    return page.evaluate("(given) => internals.check(...given)", [declarations, screen_reader])


@pytest.mark.parametrize("screen_reader", [False, True], ids=["plain", "screen reader"])
def test_every_declared_member_exists(page, declarations, screen_reader):
    assert faults(page, declarations, screen_reader) == []
    assert page.locator(".xterm-accessibility").count() == screen_reader


def test_the_check_reports_each_kind_of_wrong_declaration(page, declarations):
    wrong = copy.deepcopy(declarations)
    viewport = wrong["BrowserCore"]["_viewport"]["shape"]
    viewport["_madeUp"] = viewport["_sync"]
    wrong["Line"]["length"]["kinds"] = ["string"]
    wrong["Line"]["resize"]["ours"] = True
    wrong["Unreached"] = {}
    assert faults(page, wrong) == [
        "BrowserCore._viewport._madeUp is missing",
        "Line.length is number, not string",
        "Line.resize is ours, but xterm.js has it too",
        "Unreached has no sample in checkInternals.ts",
    ]


def test_no_private_member_is_used_undeclared_or_outside_the_xterm_folder(declarations):
    """The compiler refuses an undeclared member, except through a cast or `Object.assign`."""
    declared = set(re.findall(r'"(_\w+)":', json.dumps(declarations)))
    for path in [*WEB.glob("src/**/*.ts*"), *WEB.glob("tools/*")]:
        source = path.read_text()
        if path.is_relative_to(XTERM):
            assert set(re.findall(r"\b_[a-z]\w*", source)) <= declared, path
        else:
            assert not re.findall(r"\b_core\b|/(?:internals|browserInternals)\"", source), path


def test_a_view_announces_its_output_in_screen_reader_mode(moorage, open_app):
    """Our parser replaces the one that would tell xterm.js's screen reader support of new text."""
    moorage.set("appearance.screen_reader", True)
    recorder = moorage.recorder("old\r\n" * 50 + "ready")
    moorage.wait_text(recorder.id, "ready")
    app = open_app(moorage)
    pane = app.open(recorder.id)
    recorder.print("plain 語")
    expect(pane.locator("[aria-live=assertive]")).to_have_text("plain 語")
