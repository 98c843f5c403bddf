"""The manual's examples run, the things that it names exist, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import click
import pytest

from moorage import mcp
from moorage.cli.root import moorage as CLI
from moorage.client import Client
from moorage.hub.settings.config_file import parse
from tests.support.fake_agent import FakeAgent
from tests.support.repo import Repo

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = "\n".join(page.read_text() for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(*languages):
    found = (page for page in PAGES[1:] if any(blocks(page, each) for each in languages))
    return [pytest.param(page, id=page.stem) for page in found]


def sample_project(moorage, page):
    """A repository with the task list and the worktrees that a page's examples take for granted."""
    files = {"todo.md": "".join(blocks(page, "markdown")), "node_modules/.bin/vite": "sleep 600"}
    repo = Repo.create(moorage, files)
    (repo.path / "node_modules/.bin/vite").chmod(0o755)
    repo.commit({})
    examples = "".join(blocks(page, "sh"))
    if "fix-login" in examples:
        moorage.set("worktrees.check", "test -f todo.md")
        work = "write src/login.py done; write notes.txt later"
        moorage.run("run", "fake", "--prompt", work, *in_worktree("fix-login"), cwd=repo.path)
    if "add-export" in examples:
        work = "write export.py done"
        moorage.run("run", "fake", "--prompt", work, *in_worktree("add-export"), cwd=repo.path)
    return repo.path


def in_worktree(branch):
    return "--worktrees", "1", "--branch", branch, "--wait"


@pytest.mark.parametrize("page", pages_with("sh", "python"))
def test_its_commands_run(moorage, page):
    """In a repository, with the page's own settings, and with the fake agent for real ones."""
    (moorage.home.state / "config.toml").write_text("\n".join(blocks(page, "toml")))
    (moorage.bin / "claude").symlink_to(FakeAgent(moorage).program)
    moorage.set("agent.fake-agent.commands", ["claude", "fake-agent"])
    moorage.set("agent.fake-agent.model_args", ["--model", "{model}"])
    for agent in ("claude", "codex"):  # Each task makes a file, so that there is work to keep.
        moorage.set(f"commands.{agent}.argv", ["fake-agent", "run touch '{prompt}'"])
    programs = [["sh", "-exc", block] for block in blocks(page, "sh")]
    programs += [[sys.executable, "-c", block] for block in blocks(page, "python")]
    folder = sample_project(moorage, page)
    for program in programs:
        done = subprocess.run(program, cwd=folder, env=moorage.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        if "keep_worktree" in program[-1]:
            assert (folder / "Fix the login").exists()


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


def test_every_verb_and_flag_that_it_names_exists():
    lines = re.findall(r"`moorage ([a-z][^`]*)`", TEXT)
    lines += re.findall(r"(?m)^(?:\$ )?moorage ([a-z].*)", TEXT)
    assert len(lines) > 100
    for line in lines:
        words = shlex.split(line.partition(" -- ")[0], comments=True)
        command = CLI.get_command(click.Context(CLI), words[0])
        assert command, line
        helps = [command]
        if isinstance(command, click.Group):
            named = command.commands.get(words[1]) if words[1:] else None
            # A group such as `archive` gives other words to a default verb.
            helps = [named] if named else [command, *command.commands.values()]
        flags = {flag for each in helps for p in each.params for flag in p.opts + p.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= flags | {"--help"}, line


def test_every_verb_is_listed():
    listed = table_names("cli.md", "| For | Verbs |")
    assert listed == set(CLI.list_commands(click.Context(CLI)))


def test_every_tool_is_listed_and_every_listed_method_exists():
    assert table_names("api.md", "| For | Tools |") == {*mcp._READ_ONLY_TOOLS, *mcp._OTHER_TOOLS}
    assert table_names("api.md", "| For | Methods |") <= set(dir(Client))


def table_names(page, heading):
    table = (ROOT / "docs" / page).read_text().split(heading)[1].split("\n\n")[0]
    return set(re.findall(r"`(\w+)`", table))


def test_every_setting_that_it_names_exists():
    sections = re.split(r"(?m)^## ", (ROOT / "docs/settings.md").read_text())[1:]
    keys = {s.split()[0].removesuffix(".NAME"): re.findall(r"(?m)^\| `(\w+)`", s) for s in sections}
    named = set(re.findall(rf"[` ]({'|'.join(keys)})\.(?:\w+\.)?([a-z]\w+)[` ]", TEXT))
    # These have the form of a setting, but are fields of a terminal's JSON, and a file.
    named -= {("agent", field) for field in ("state", "reason", "limit", "reply")}
    named -= {("terminal", "css")}
    assert len(named) > 30
    assert not [(section, key) for section, key in named if key not in keys[section]]


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    for file in (ROOT / "docs").iterdir():
        assert f"{file.name})" in (PAGES[0].read_text() if file.suffix == ".md" else TEXT)


def test_its_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub("[.,]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_settings_page_is_that_of_the_schema():
    generator = runpy.run_path(ROOT / "scripts/generate_settings_page.py")
    assert generator["PAGE"].read_text() == generator["page"]()
