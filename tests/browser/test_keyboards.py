"""Other layouts and Macs, judged by what the program receives."""

import pytest
from playwright.sync_api import expect

from tests.support import views

ALT, CTRL, META, SHIFT = 1, 2, 4, 8


def as_platform(name):
    script = f"Object.defineProperty(navigator, 'platform', {{ value: '{name}' }})"
    return lambda page: page.add_init_script(script)


class Keyboard:
    """Presses keys as Chromium reports them on layouts that Playwright does not have."""

    def __init__(self, app):
        self._app = app
        self._chromium = app.page.context.new_cdp_session(app.page)

    def press(self, key, code, held=0, key_code=None, text=""):
        key_code = ord(code[-1]) if key_code is None else key_code
        event = {"key": key, "code": code, "modifiers": held, "windowsVirtualKeyCode": key_code}
        self._chromium.send("Input.dispatchKeyEvent", event | {"type": "keyDown", "text": text})
        self._chromium.send("Input.dispatchKeyEvent", event | {"type": "keyUp"})

    def compose(self, text):
        caret = {"selectionStart": len(text), "selectionEnd": len(text)}
        self._chromium.send("Input.imeSetComposition", {"text": text} | caret)

    def press_with_altgr(self, key, code, **held):
        """The browser's own tools cannot hold AltGr."""
        init = {"key": key, "code": code, "keyCode": ord(code[-1]), "modifierAltGraph": True}
        self._app.page.evaluate(
            """(init) => ["keydown", "keyup"]
                .map((type) => new KeyboardEvent(type, { bubbles: true, ...init }))
                .forEach((event) => document.activeElement.dispatchEvent(event))""",
            init | held,
        )


def under_flags(app, recorder, flags, act):
    """What the program receives from `act` while it has set these kitty keyboard flags."""
    start = len(recorder.received())
    recorder.print(f"\x1b[={flags}u\r\nflags {flags} at {start}")
    app.wait_text(recorder.id, f"flags {flags} at {start}")
    act()
    app.page.keyboard.insert_text(end := f"<{start}>")
    return recorder.received(end.encode())[start : -len(end)].decode()


@pytest.fixture
def typist(tidy_moorage, open_app):
    def typist(platform="Linux x86_64"):
        recorder = tidy_moorage.recorder()
        app = open_app(tidy_moorage, before=as_platform(platform))
        app.open(recorder.id)
        return app, recorder, Keyboard(app)

    return typist


def test_a_chord_is_the_same_on_every_layout(typist):
    app, recorder, keyboard = typist()

    def latin():
        app.press(*["Control+c"] * 6, "Control+w", "Control+[", "Alt+b", "Control+i")

    def others():
        for letter in "\u0441ψבㅊ":  # Russian, Greek, Hebrew and Korean
            keyboard.press(letter, "KeyC", CTRL)
        keyboard.press("ㅊ", "KeyC", CTRL, key_code=229)  # Through an input method
        keyboard.press("\u0441", "KeyC", CTRL, key_code=0)  # With no Latin layout installed
        keyboard.press("'", "KeyW", CTRL)  # Hebrew
        keyboard.press("\u0445", "BracketLeft", CTRL, key_code=0)
        keyboard.press("и", "KeyB", ALT)
        keyboard.press("i", "KeyG", CTRL, key_code=ord("I"))  # Dvorak

    ctrl_c = {0: "\x03", 1: "\x1b[99;5u", 5: "\x1b[99;5u", 7: "\x1b[99;5u\x1b[99;5:3u"}
    for flags, expected in ctrl_c.items():
        received = under_flags(app, recorder, flags, others)
        assert received.startswith(expected * 6)
        assert received == under_flags(app, recorder, flags, latin)


@pytest.mark.parametrize("platform", ["Linux x86_64", "Win32"])
def test_altgr_and_dead_keys_type_once_and_swallow_nothing(typist, platform):
    app, recorder, keyboard = typist(platform)
    held = {"ctrlKey": True, "altKey": True} if platform == "Win32" else {}

    def act():
        keyboard.press_with_altgr("@", "KeyQ", **held)
        keyboard.press_with_altgr("ą", "KeyA", **held)
        keyboard.press("AltGraph", "AltRight", key_code=225)
        app.press("Enter")
        keyboard.press("Dead", "Equal", key_code=187)
        keyboard.press("é", "KeyE", text="é")
        keyboard.press("Dead", "Equal", key_code=187)
        app.press("Backspace")

    for flags in (0, 1, 5):
        assert under_flags(app, recorder, flags, act) == "@ą\ré\x7f"


def test_a_mac_edits_lines_and_types_with_option(typist):
    app, recorder, keyboard = typist("MacIntel")

    def act():
        keyboard.press("@", "KeyL", ALT, text="@")
        keyboard.press("ł", "KeyL", ALT, text="ł")
        app.press("Alt+ArrowLeft", "Meta+ArrowLeft", "Alt+Backspace")

    for flags in (0, 1, 7):
        assert under_flags(app, recorder, flags, act) == "@ł\x1bb\x01\x1b\x7f"

    assert under_flags(app, recorder, 0, lambda: app.press("Meta+z", "Control+z")) == "\x1a"

    zsh = app.instance.new("zsh", "-f", env={"PS1": "zsh> ", "EDITOR": "", "VISUAL": ""})
    app.open(zsh)
    app.wait_text(zsh, "zsh>")
    app.type("wrong line")
    app.press("Meta+Backspace")
    app.type("one three")
    app.press("Alt+ArrowLeft")
    app.type("two ")
    app.press("Meta+ArrowLeft")
    app.type("echo ")
    app.press("Alt+ArrowRight")
    app.type("+ ")
    app.press("Meta+ArrowRight")
    app.type(" oops")
    app.press("Alt+Backspace")
    app.type("four\n")
    app.wait_text(zsh, r"^one \+ two three four$")


def test_the_leaders_and_copy_mode_work_in_cyrillic_and_in_a_sleeping_terminal(typist):
    app, recorder, keyboard = typist()
    recorder.print("first\r\nsecond")
    app.wait_text(recorder.id, "second")
    keyboard.press("ж", "Semicolon", CTRL, key_code=186)
    keyboard.press("н", "KeyY")
    keyboard.press("л", "KeyK")
    keyboard.press("\u041c", "KeyV", SHIFT)
    keyboard.press("н", "KeyY")
    assert views.clipboard(app).strip() == "first"
    assert recorder.received() == b""

    app.instance.sleep(recorder.id)
    app.page.locator("[data-mark=sleeping]").wait_for()
    views.set_clipboard(app, "")
    app.press("Control+'", "y", "g", "Shift+V", "j", "Enter")
    assert views.clipboard(app).split() == ["first", "second"]
    assert app.instance.show(recorder.id).state == "sleeping"
    assert app.page.get_by_role("dialog").count() == 0


def test_the_enter_that_confirms_a_composition_submits_nothing(typist):
    app, recorder, keyboard = typist()
    recorder.print("にほんご\r\n")
    app.wait_text(recorder.id, "にほんご")
    app.leader("/")
    field = app.page.get_by_role("combobox")
    field.fill("にほん")
    keyboard.compose("ご")
    expect(app.page.locator(".found-line")).to_have_count(1)
    keyboard.press("Enter", "Enter", key_code=229)
    app.page.keyboard.insert_text("ご")
    expect(field).to_have_value("にほんご")
