"""Other terminals' theme files, the bundled themes, and the fallback fonts."""

import codecs
import json
import plistlib

import pytest
from playwright.sync_api import expect

from moorage.hub.themes.formats import ANSI_NAMES, read_themes
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Palette
from tests.support.instance import wait_until
from tests.support.views import picture
from tests.support.workspace import run_action

ANSI = tuple(f"#{number:02x}80a0" for number in range(16))
WANTED = Palette(foreground="#eeeeee", background="#102030", cursor="#ff0000", ansi=ANSI)
BASICS = {"foreground": "#eeeeee", "background": "#102030"}


def lines(pattern, pairs):
    return "".join(pattern.format(*pair) + "\n" for pair in pairs)


def iterm(form):
    colors = {f"Ansi {number}": color for number, color in enumerate(ANSI)}
    colors |= {"Foreground": "#eeeeee", "Background": "#102030", "Cursor": "#ff0000"}
    parts = ("Red Component", "Green Component", "Blue Component")
    document = {
        f"{name} Color": {p: v / 255 for p, v in zip(parts, bytes.fromhex(color[1:]), strict=True)}
        for name, color in colors.items()
    }
    return plistlib.dumps(document, fmt=form)


def windows_scheme():
    hues = [name.replace("magenta", "purple") for name in ANSI_NAMES]
    names = hues + [f"bright{hue.title()}" for hue in hues]
    colors = dict(zip(names, map(str.upper, ANSI), strict=True))
    return json.dumps({"name": "My // Own", "cursorColor": "#F00", **BASICS, **colors}, indent=1)


GHOSTTY = (
    "# Mine\nforeground = eeeeee\nbackground = #102030\nbackground-opacity = 0.9\n"
    "cursor-color = #ff0000\ncursor-text = #000000\n" + lines("palette = {}={}", enumerate(ANSI))
)
FILES = {
    "ghostty": GHOSTTY,
    "kitty": "## name: Mine\ncursor #f00\ncursor_text_color #000\nselection_background #fff\n"
    + lines("{}\t{}", BASICS.items())
    + lines("color{}   {}", enumerate(ANSI)),
    "alacritty": "[colors.cursor]\ncursor = '0xff0000'\ntext = 'CellBackground'\n[colors.primary]\n"
    + lines("{} = '{}'", BASICS.items())
    + "[colors.normal]\n"
    + lines("{} = '{}'", zip(ANSI_NAMES, ANSI[:8], strict=True))
    + "[colors.bright]\n"
    + lines("{} = '{}'", zip(ANSI_NAMES, ANSI[8:], strict=True)),
    "iterm": iterm(plistlib.FMT_XML).decode(),
    "windows scheme": windows_scheme(),
    "windows settings": f'// Mine\n{{"schemes": [{windows_scheme()}, /* more */ ]}}',
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_a_file_gives_the_same_theme_however_it_was_saved(text):
    windows = codecs.BOM_UTF8 + f"\n{text}\n\n".replace("\n", "\r\n").encode()
    for content in (text.encode(), windows, text.encode("utf-16")):
        assert list(read_themes(content).values()) == [WANTED]


def test_a_file_may_name_its_theme_or_have_one_for_each_mode():
    assert read_themes(f"## name: Rosé Pine\r\n{GHOSTTY}".encode()) == {"Rosé Pine": WANTED}
    plain = plistlib.loads(iterm(plistlib.FMT_XML))
    both = {f"{key} ({mode})": color for key, color in plain.items() for mode in ("Light", "Dark")}
    assert read_themes(plistlib.dumps(plain | both)) == {"-light": WANTED, "-dark": WANTED}


def test_a_binary_iterm_file_is_read():
    assert read_themes(iterm(plistlib.FMT_BINARY)) == {"": WANTED}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no theme of Ghostty"),
        ("[1, 2]", "no theme of Ghostty"),
        ('{"schemes": []}', "no theme of Ghostty"),
        ("font-size = 9\ntheme = Nord\n", "only refers to Nord;"),
        ('[general]\nimport = [\n "~/nord.toml"]', "only refers to ~/nord.toml;"),
        ('{"defaults": {"colorScheme": "Nord"}, "schemes": []}', "only refers to Nord;"),
        ("<plist><dict>", "cannot be read"),
        ("[colors.primary]\nforeground = ", "cannot be read"),
        (GHOSTTY.replace("palette = 3=", "# "), r"no colour 3 \(yellow\)"),
        (GHOSTTY.replace("#102030", "navy"), "background is 'navy'; write it as #rrggbb"),
    ],
)
def test_a_bad_file_names_its_fault(text, cause):
    with pytest.raises(MoorageError, match=cause):
        read_themes(text.encode())


def test_themes_are_previewed_imported_told_to_programs_and_removed(workspace, open_app):
    recorder = workspace.recorder("ready")
    app = open_app(workspace, f"terminal={recorder.id}", color_scheme="dark")
    pane = app.pane(recorder.id)
    run_action(app, "default colours")
    app.type("dracula")
    expect(pane).to_have_css("background-color", "rgb(40, 42, 54)")
    app.check_accessibility()
    app.press("Escape")
    expect(pane).to_have_css("background-color", "rgb(20, 23, 28)")

    (file := workspace.user_home / "My Theme 2.0").write_text(GHOSTTY)
    with app.page.expect_file_chooser() as chooser:
        run_action(app, "import a theme")
    chooser.value.set_files(file)
    expect(pane).to_have_css("background-color", "rgb(16, 32, 48)")
    answer = b"rgb:1010/2020/3030"
    wait_until(lambda: recorder.print("\x1b]11;?\a") or answer in recorder.received())

    workspace.restart()
    assert workspace.run("theme", "import", str(file), "--name", "Nord").stdout == "nord\n"
    themes = workspace.json("theme", "ls")
    assert themes["my-theme-2-0"] == themes["nord"]
    assert {"catppuccin-mocha", "gruvbox-dark-hard", "solarized-light", "tokyo-night"} < {*themes}
    workspace.run("theme", "rm", "nord")
    assert workspace.json("theme", "ls")["nord"]["background"] == "#2e3440"
    workspace.run("theme", "rm", "my-theme-2-0")
    assert "no terminal theme is named 'my-theme-2-0'" in str(workspace.json("status"))
    assert "theme ls" in workspace.refusal("theme", "use", "nothing")


def test_symbols_load_on_demand_and_lines_have_no_gaps_without_a_gpu(workspace, open_app):
    workspace.set("ladder.webgl", "off")
    workspace.set("appearance.line_height", 1.5)
    recorder = workspace.recorder("\x1b[?25lplain")
    app = open_app(workspace, f"terminal={recorder.id}", color_scheme="dark")
    app.wait_text(recorder.id, "plain")
    ours = """() => [...document.fonts]
        .filter((font) => font.family.includes("Moorage") && font.status === "loaded").length"""
    assert app.page.evaluate(ours) == 0

    recorder.print("\x1b[H\x1b[2J" + "│ ⏵⏵ \ue0a0 \uf07b\r\n" * 10)
    app.until(f"() => ({ours})() === 3")

    def unbroken():
        rows = app.pane(recorder.id).locator(".xterm-rows")
        height = int(rows.locator("div").first.bounding_box()["height"] * 10) - 1
        shot = picture(rows).convert("L")
        columns = ({shot.getpixel((x, y)) for y in range(1, height)} for x in range(8))
        return any(len(shades) == 1 and min(shades) > 70 for shades in columns)

    wait_until(unbroken, "the vertical line has gaps or overlaps")
