"""Real git repositories for an instance."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest


class Repo:
    """A worktree, in which git runs as the instance's user."""

    def __init__(self, instance, path):
        self.instance = instance
        self.path = Path(path)

    @classmethod
    def create(cls, instance, files=None, name=None):
        repo = cls(instance, instance.user_home / (name or f"app-{os.urandom(3).hex()}"))
        repo.path.mkdir(parents=True)
        repo.git("init", "--quiet")
        repo.commit(files or {"a.txt": "one\ntwo\nthree\n", ".gitignore": ".env\nbuild/\n"})
        return repo

    def git(self, *arguments, check=True):
        command = ["git", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.path, env=self.instance.env, capture_output=True)
        assert done.returncode == 0 or not check, done
        return os.fsdecode(done.stdout).removesuffix("\n")

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="A change"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "-m", message)
        return self.git("rev-parse", "HEAD")

    def worktrees(self):
        lines = self.git("worktree", "list", "--porcelain").splitlines()
        return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]

    def fingerprint(self):
        """Every file's content, those of git itself included."""
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {str(path): hashlib.sha1(path.read_bytes()).hexdigest() for path in files}

    def python_command(self, code, *arguments, **fields):
        """Add a Command to the settings, and give its name."""
        name = f"c{os.urandom(3).hex()}"
        argv = [sys.executable, "-S", "-c", code, *arguments]
        self.instance.set(f"commands.{name}", {"argv": argv, **fields})
        return name


@pytest.fixture
def repo(shared_moorage):
    return Repo.create(shared_moorage)
