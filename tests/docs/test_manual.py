"""The manual's commands run, its settings are read, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from moorage.hub.settings.config_file import parse
from tests.support.fake_agent import FakeAgent
from tests.support.repo import Repo

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(*languages):
    found = (page for page in PAGES[1:] if any(blocks(page, each) for each in languages))
    return [pytest.param(page, id=page.stem) for page in found]


@pytest.mark.parametrize("page", pages_with("sh", "python"))
def test_its_commands_run(moorage, page):
    """In a repository, with the page's own settings, and with the fake agent for Claude Code."""
    (moorage.home.state / "config.toml").write_text("\n".join(blocks(page, "toml")))
    (moorage.bin / "claude").symlink_to(FakeAgent(moorage).program)
    moorage.set("agent.fake-agent.commands", ["claude"])
    programs = [["sh", "-exc", block] for block in blocks(page, "sh")]
    programs += [[sys.executable, "-c", block] for block in blocks(page, "python")]
    folder = Repo.create(moorage).path
    for program in programs:
        done = subprocess.run(program, cwd=folder, env=moorage.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def run_session(moorage, page, **stand_ins):
    """Runs the commands of a page's `console` block, with our addresses in place of its own."""
    (script,) = blocks(ROOT / "docs" / page, "console")
    for shown, ours in {"$ ": "", **stand_ins}.items():
        assert shown in script
        script = script.replace(shown, ours)
    return subprocess.check_output(["sh", "-ec", script], env=moorage.env, text=True)


def test_its_request_over_http_is_answered(moorage):
    moorage.wait_exit(moorage.new("echo", "built", name="build"))
    port = str(urlsplit(moorage.sign_in_url()).port)
    assert run_session(moorage, "api.md", **{"7717": port}) == "built\n"


def test_its_host_is_added(new_machine):
    moorage = new_machine.moorage
    (new_machine.far.bin / "claude").symlink_to(shutil.which("cat"))
    listing = run_session(moorage, "remote.md", **{"me@build.example.com": new_machine.name})
    assert "build\tconnected\t1\t" in listing


@pytest.mark.parametrize("page", pages_with("toml"))
def test_its_settings_are_read(page):
    for block in blocks(page, "toml"):
        assert parse(block).as_dict() != parse("").as_dict()


def test_every_verb_and_flag_that_it_names_exists_and_every_verb_is_named(stopped_moorage):
    text = "\n".join(page.read_text() for page in PAGES)
    verbs = re.findall(r"^  (\w+)  ", stopped_moorage.run("--help").stdout, re.MULTILINE)
    assert len(verbs) > 30
    assert not [verb for verb in verbs if f"`{verb}`" not in (ROOT / "docs/cli.md").read_text()]
    for line in set(re.findall(r"(?:`|\$ )moorage ([a-z][^`\n]*)", text)):
        words = shlex.split(line.partition(" -- ")[0])
        shown = stopped_moorage.run(*[w for w in words[:2] if w[0] != "-"], "--help").stdout
        assert not [word for word in words if word.startswith("--") and word not in shown], line


def test_its_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
            target = page.parent / path
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [h.lower().replace(" ", "-").replace(".", "") for h in headings]


def test_the_settings_page_is_that_of_the_schema():
    generator = runpy.run_path(ROOT / "scripts/generate_settings_page.py")
    assert generator["PAGE"].read_text() == generator["page"]()
