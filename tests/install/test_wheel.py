"""A wheel built from the last commit installs without Node, and upgrades with programs running."""

import json
import re
import signal
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from moorage import __version__
from tests.install.virtual_environment import ROOT, VirtualEnvironment

OLDER = "0.0.1"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """From a git URL, which is also how `pip install` of that URL gets its wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    command = ["wheel", "--no-deps", "--no-cache-dir", "--wheel-dir", folder, f"git+file://{ROOT}"]
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *command], check=True)
    (built,) = folder.glob("*.whl")
    return built


def aged(wheel):
    """The same wheel with an older version, another screen engine and another build of the app."""

    def older(text):
        text = text.replace(f"moorage-{__version__}".encode(), f"moorage-{OLDER}".encode())
        text = re.sub(rb"(?m)^(Version: |__version__ = \")[\d.]+", rb"\g<1>" + OLDER.encode(), text)
        return text.replace(b'"pyghostty-{', b'"older-{').replace(
            b"assets/index-", b"assets/older-"
        )

    path = wheel.with_name(older(wheel.name.encode()).decode())
    with zipfile.ZipFile(wheel) as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            old.writestr(older(name.encode()).decode(), older(new.read(name)))
    return path


@pytest.mark.timeout(600)
def test_an_upgrade_keeps_programs_screens_and_an_open_page(wheel, stopped_moorage, open_app):
    moorage = stopped_moorage
    venv = VirtualEnvironment(moorage)
    for name in ("node", "npm"):
        (moorage.bin / name).symlink_to("/bin/false")
    venv.install(aged(wheel))
    url = moorage.json("up", "--port", 0, "--no-open")["url"]
    assert moorage.json("status")["version"] == OLDER
    moorage.set("terminal.compact_after_seconds", 0.1)
    stored = moorage.recorder("".join(f"\x1b[3{n % 8}m{n}\r\n" for n in range(500)) + "stored")
    watched, pids = moorage.shell(name="watched"), moorage.pids()
    moorage.wait_text(stored.id, "stored")
    moorage.wait_paged_out(stored.id)
    app = open_app(moorage, url=url).online()
    app.open(watched)
    app.type("echo before-$$\n")
    shell_pid = re.search(r"before-(\d+)", app.wait_text(watched, r"before-\d+"))[1]
    before = moorage.read_bytes(stored.id, format="vt", history=True)

    venv.install(wheel)
    with app.page.expect_event("load"):
        moorage.restart()
    assert moorage.json("status")["version"] == __version__
    assert moorage.pids()["keeper"] == pids["keeper"]
    assert moorage.read_bytes(stored.id, format="vt", history=True) == before
    moorage.send(stored.id, "alive")
    stored.received(b"alive")
    app.online().focused(watched)
    app.type("echo after-$$\n")
    assert f"before-{shell_pid}" in app.wait_text(watched, f"after-{shell_pid}")
    assert not moorage.json("status")["warnings"]
    assert all(str(venv.folder) in process.cmdline()[0] for process in moorage.daemons())


def test_the_installed_demo_runs_outside_the_checkout(wheel, stopped_moorage, open_app):
    VirtualEnvironment(stopped_moorage).install(wheel)
    with stopped_moorage.popen("demo", "--no-open", "--json") as demo:
        page = open_app(stopped_moorage, url=json.loads(demo.stdout.readline())["url"]).page
        expect(page.get_by_text("May I delete export.py?").first).to_be_visible()
        page.context.close()
        demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
