"""Installing Moorage as a user does, apart from the checkout."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = [Path(sys.executable).with_name("uv"), "--quiet"]


class VirtualEnvironment:
    """An empty one, from which the instance takes its `moorage` command."""

    def __init__(self, instance):
        self.folder = instance.folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.folder], check=True)
        instance.scripts = self.folder / "bin"

    def install(self, wheel, source=ROOT):
        """Install a wheel, with the dependencies that are locked in its source tree."""
        install = [*UV, "pip", "install", "--python", self.folder / "bin/python"]
        # The installed one may have the same version.
        install += ["--reinstall-package", "moorage", "--constraint", "requirements/run.txt", wheel]
        subprocess.run(install, cwd=source, check=True)
