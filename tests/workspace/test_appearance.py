"""The settings page, themes and fonts."""

import re

import pytest
from playwright.sync_api import expect

from moorage.protocol.appearance import THEMES
from tests.support.instance import wait_until
from tests.support.views import has_marked_xterm, mark_xterm
from tests.support.workspace import button, config_of, run_action


def channels(color):
    return tuple(bytes.fromhex(color[1:]))


def expect_theme(app, program, name):
    """The pane shows the theme's background, and the program is told the same one."""
    background = channels(THEMES[name].background)
    expect(app.pane(program.id)).to_have_css("background-color", f"rgb{background}")
    answer = b"rgb:" + b"/".join(b"%02x%02x" % (part, part) for part in background)

    def told():
        before = len(program.received())
        program.print("\x1b]11;?\a")
        return answer in program.received(before + len(answer))[before:]

    wait_until(told, f"the program is never told {answer}")


def test_programs_are_told_the_colours_that_show(workspace, open_app):
    own, other = workspace.recorder("ready"), workspace.recorder("ready")
    app = open_app(workspace, f"terminal={own.id}", color_scheme="dark")
    expect_theme(app, own, "dark")
    mark_xterm(app, own.id)
    app.page.emulate_media(color_scheme="light")
    expect_theme(app, own, "light")
    run_action(app, "terminal theme")
    app.type("forest\n")
    expect_theme(app, own, "forest")
    assert has_marked_xterm(app, own.id)

    app.open(other.id)
    expect_theme(app, other, "light")
    run_action(app, "use dark theme")
    expect_theme(app, other, "dark")
    workspace.restart()
    app.online().open(own.id)
    expect_theme(app, own, "forest")


@pytest.mark.parametrize("name", THEMES)
def test_a_themes_colours_can_be_read(name):
    def light(color):
        red, green, blue = (((part / 255 + 0.055) / 1.055) ** 2.4 for part in channels(color))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    theme = THEMES[name]
    for color in (theme.foreground, *theme.ansi[1:7], theme.ansi[8]):
        darker, lighter = sorted(map(light, (color, theme.background)))
        assert lighter / darker >= 4.5, color


def test_the_page_applies_changes_and_keeps_comments(workspace, open_app):
    config = config_of(workspace)
    config.write_text("# Mine.\n[appearance]\nfont_size = 12  # For the laptop.\n")
    shell = workspace.shell()
    app = open_app(workspace, f"terminal={shell}")
    app.focused(shell)
    mark_xterm(app, shell)
    app.leader(",")
    size = app.page.get_by_label("Font size", exact=True)
    expect(size).to_have_value("12")

    for wrong, cause in (("big", "not a number"), ("500", "must be from 6 to 48")):
        size.fill(wrong)
        app.press("Enter")
        expect(app.page.get_by_role("alert")).to_contain_text(cause)
    size.fill("20")
    app.press("Enter")
    expect(app.page.get_by_role("alert")).to_have_count(0)
    assert config.read_text() == "# Mine.\n[appearance]\nfont_size = 20  # For the laptop.\n"
    button(app, "Close page").click()
    expect(app.pane(shell).locator(".xterm-rows")).to_have_css("font-size", "20px")
    workspace.until(shell, lambda now: now.size.cols < 90)
    assert has_marked_xterm(app, shell)

    config.write_text("[appearance]\n\nfont_sise = 9\n")
    expect(app.page.get_by_role("alert")).to_contain_text("line 3: appearance.font_sise")
    expect(app.pane(shell).locator(".xterm-rows")).to_have_css("font-size", "20px")
    app.check_accessibility()
    config.write_text("[appearance]\nfont_size = 9\n")
    expect(app.pane(shell).locator(".xterm-rows")).to_have_css("font-size", "9px")
    expect(app.page.get_by_role("alert")).to_have_count(0)

    config.write_text("[appearance]\nfont_family = \"'No Such Mono', monospace\"\n")
    missing = app.page.get_by_text("“No Such Mono” is not on this device")
    expect(missing).to_contain_text("so terminals use monospace")
    rows = app.pane(shell).locator(".xterm-rows")
    expect(rows).to_have_css("font-family", re.compile(', "No Such Mono", monospace, '))
    config.write_text("[appearance]\nfont_family = 'monospace'\n")
    expect(missing).to_have_count(0)


def test_every_section_of_the_settings_passes_axe(workspace, open_app):
    app = open_app(workspace, "page=settings")
    sections = app.page.get_by_role("navigation", name="Settings sections").get_by_role("button")
    expect(sections.first).to_have_text("Appearance")
    for number, section in enumerate(sections.all()):
        app.page.emulate_media(color_scheme=("dark", "light")[number % 2])
        section.click()
        expect(app.page.get_by_role("heading", level=3).first).to_have_text(section.inner_text())
        app.check_accessibility()
    app.page.get_by_label("Search settings").fill("cursor blink")
    expect(app.page.locator("[data-setting]")).to_have_count(1)
