"""A real tmux, in which a test runs our full-screen commands."""

import re
import subprocess

import pytest

from tests.support.instance import wait_until

MODES = "#{alternate_on}#{mouse_any_flag}#{keypad_cursor_flag}#{cursor_flag}"


class Tmux:
    def __init__(self, moorage):
        self.moorage = moorage
        self("-f", "/dev/null", "new-session", "-d", "-x", 100, "-y", 30, "bash")
        self("set", "status", "off")
        self.wait_text(r"^\$")

    def __call__(self, *arguments):
        command = ["tmux", "-u", "-S", self.moorage.folder / "tmux", *map(str, arguments)]
        return subprocess.check_output(command, env=self.moorage.env, text=True)

    def screen(self):
        return self("capture-pane", "-p").rstrip()

    def wait_text(self, pattern):
        try:
            wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE))
        except Exception:
            raise AssertionError(f"no {pattern!r} in:\n{self.screen()}") from None

    def enter(self, line):
        self("send-keys", "-l", line)
        self("send-keys", "Enter")

    def modes(self):
        return self("display", "-p", MODES).strip()

    def check_restored(self):
        self.enter("echo $((6 * 7)); stty -a | grep -o ' icanon'")
        self.wait_text("^42\n icanon")
        assert self.modes() == "0001"


@pytest.fixture
def tmux(tidy_moorage):
    yield (server := Tmux(tidy_moorage))
    server("kill-server")
