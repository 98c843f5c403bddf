"""What the tests of the app's frame share."""

import subprocess

import pytest
from playwright.sync_api import expect

from moorage.protocol.layout import Layout, SetLayout

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def workspace(tidy_moorage):
    """The module's instance, with no terminals, layout or settings left from another test."""
    yield tidy_moorage
    tidy_moorage.call(SetLayout(Layout(revision=stored_layout(tidy_moorage).revision + 1)))
    config_of(tidy_moorage).write_text("")
    tidy_moorage.set("workspace", None)  # Makes the hub read the file now.


def config_of(moorage):
    return moorage.home.state / "config.toml"


def stored_layout(moorage, holds=lambda _: True):
    def check(found):
        return holds(layout := found.get("current", Layout())) and layout

    return moorage.watch("layout", check)


def make_repo(moorage, name, *branches):
    """The folders of a new repo's main worktree, and of one for each branch."""
    folders = [moorage.user_home / "-".join((name, *extra)) for extra in ((), *zip(branches))]
    folders[0].mkdir()
    commands = [["init"], ["commit", "--allow-empty", "-m", "Start"]]
    commands += [["worktree", "add", "-b", b, f"../{name}-{b}"] for b in branches]
    for command in commands:
        subprocess.run(["git", *command, "-q"], cwd=folders[0], env=moorage.env, check=True)
    return folders


def row(app, terminal):
    return app.page.locator(f'.sidebar [data-terminal-id="{terminal}"]')


def frame(app, terminal):
    """A pane with its header."""
    return app.page.locator(f'[data-pane="{terminal}"]')


def button(app, name):
    return app.page.get_by_role("button", name=name, exact=True)


def focused_other_than(app, *known):
    """Wait until some other terminal has the keyboard, and return its id."""
    return app.until(
        """(known) => {
            const id = document.activeElement.closest("[aria-busy=false]")?.dataset.terminal;
            return !known.includes(id) && id;
        }""",
        list(known),
    )


def run_action(app, words):
    app.leader("p")
    app.type(f"{words}\n")


def expect_panes(app, *terminals):
    """Wait until these are the panes, read from left to right and then down."""
    app.until(
        """(wanted) => [...document.querySelectorAll("[data-pane]")]
            .map((pane) => [pane.getBoundingClientRect(), pane.dataset.pane])
            .sort(([a], [b]) => a.top - b.top || a.left - b.left)
            .map(([, id]) => id).join() === wanted""",
        ",".join(terminals),
    )


def expect_tabs(app, *labels):
    expect(app.page.locator(".tab-strip .truncate")).to_have_text(list(labels))


def drag_by(app, locator, across, down):
    box = locator.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    app.page.mouse.move(x, y)
    app.page.mouse.down()
    app.page.mouse.move(x + across, y + down, steps=3)
    app.page.mouse.up()


def drop_on(app, source, target, across, down):
    """Drop at a point of the target, given as shares of its width and height."""
    box = target.bounding_box()
    point = box["x"] + box["width"] * across, box["y"] + box["height"] * down
    source.hover()
    app.page.mouse.down()
    app.page.mouse.move(*point, steps=3)
    app.page.locator(".drop-zones").first.wait_for(state="attached")
    app.page.mouse.move(point[0] + 1, point[1], steps=2)
    app.page.mouse.up()
