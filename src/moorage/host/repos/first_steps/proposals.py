"""Guesses a repository's set-up, check and dev commands from the files at its top. Pure."""

import re
from collections.abc import Mapping

import msgspec

from moorage.protocol.first_steps import RepoScripts

# The files whose text is needed. Of all others, the name is enough.
READ_FILES = ("package.json", "pyproject.toml", "Makefile", "justfile")
_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm ci",
}
_PYTHON_INSTALLS = {"uv.lock": "uv sync", "poetry.lock": "poetry install"}
_OTHER_TOOLS = {
    "Cargo.toml": RepoScripts(check="cargo test"),
    "go.mod": RepoScripts(check="go test ./..."),
    "Gemfile": RepoScripts(setup="bundle install", check="bundle exec rake"),
    "mix.exs": RepoScripts(setup="mix deps.get", check="mix test"),
    "gradlew": RepoScripts(check="./gradlew check"),
    "pom.xml": RepoScripts(check="mvn verify"),
}


class _Package(msgspec.Struct):
    scripts: dict[str, str] = {}


def propose(files: Mapping[str, str]) -> RepoScripts:
    """For each command, the project's own target comes before its language's usual one."""
    guesses = [
        _targets("just", files.get("justfile", "")),
        _targets("make", files.get("Makefile", "")),
        _node(files),
        _python(files),
        *(scripts for name, scripts in _OTHER_TOOLS.items() if name in files),
    ]
    columns = zip(*map(msgspec.structs.astuple, guesses), strict=True)
    setup, check, dev = (next(filter(None, column), "") for column in columns)
    return RepoScripts(setup=setup, check=check, dev=dev)


def _targets(program: str, text: str) -> RepoScripts:
    names = re.findall(r"^([\w-]+) *:(?!=)", text, re.MULTILINE)

    def first(*wanted: str) -> str:
        return next((f"{program} {name}" for name in wanted if name in names), "")

    # A target named `install` usually installs the project on the machine, so it is no set-up.
    return RepoScripts(setup=first("setup"), check=first("test", "check"), dev=first("dev"))


def _node(files: Mapping[str, str]) -> RepoScripts:
    try:
        scripts = msgspec.json.decode(files.get("package.json", ""), type=_Package).scripts
    except msgspec.DecodeError:
        return RepoScripts()
    install = next((line for name, line in _NODE_INSTALLS.items() if name in files), "npm install")
    run = f"{install.split()[0]} run"
    checks = (name for name in ("test", "check", "lint") if name in scripts)
    check = next((name for name in checks if "no test specified" not in scripts[name]), None)
    dev = ""
    if server := next((name for name in ("dev", "start") if name in scripts), None):
        dev = f"PORT=$MOORAGE_PORT {run} {server}"
        if re.match(r"(vite|astro|ng)\b", scripts[server]):  # These ignore the variable.
            dev = f"{run} {server}{' --' * (run == 'npm run')} --port $MOORAGE_PORT"
    # Without `CI`, some test runners would watch for changes and never end.
    return RepoScripts(setup=install, check=f"CI=true {run} {check}" if check else "", dev=dev)


def _python(files: Mapping[str, str]) -> RepoScripts:
    install = next((line for name, line in _PYTHON_INSTALLS.items() if name in files), "")
    run = f"{install.split()[0]} run " if install else ""
    if not install and "requirements.txt" in files:
        install = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"
        run = ".venv/bin/"
    python = f"{run}python3 "
    if "manage.py" in files:
        dev = f"{python}manage.py runserver $MOORAGE_PORT"
        return RepoScripts(setup=install, check=f"{python}manage.py test", dev=dev)
    uses_pytest = "pytest" in files.get("pyproject.toml", "") or "pytest.ini" in files
    return RepoScripts(setup=install, check=f"{python}-m pytest" if uses_pytest else "")
