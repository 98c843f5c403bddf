"""Builds the web app into the wheel, so that installing the wheel needs no Node."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebAppHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # scripts/setup builds the app in place.
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError(
                "Building Moorage from source needs Node 20+ and npm. "
                "Install them, or install a built wheel."
            )
        web = Path(self.root) / "web"
        if not (web / "node_modules").exists():
            subprocess.run([npm, "ci"], cwd=web, check=True)
        subprocess.run([sys.executable, "scripts/generate_types.py"], cwd=self.root, check=True)
        subprocess.run([npm, "run", "build"], cwd=web, check=True)
