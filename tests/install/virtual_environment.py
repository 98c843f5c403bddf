"""Installing Moorage as a user does, apart from the checkout."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


class VirtualEnvironment:
    """An empty one, from which the instance takes its `moorage` command."""

    def __init__(self, instance):
        self.folder = instance.folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.folder], check=True)
        instance.scripts = self.folder / "bin"

    def install(self, wheel, source=ROOT):
        """Install a wheel, with the dependencies that are locked in its source tree."""
        pip = [*PIP, "--python", self.folder / "bin/python"]
        if (self.folder / "bin/moorage").exists():
            # Otherwise pip would keep the installed one if the two have the same version.
            subprocess.run([*pip, "uninstall", "--yes", "moorage"], check=True)
        locked = source / "requirements/run.txt"
        subprocess.run([*pip, "install", "--no-compile", wheel, "--constraint", locked], check=True)
