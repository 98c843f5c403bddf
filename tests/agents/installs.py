"""Installs a real agent into the user's cache folder, when a test first needs it.

Every checkout uses the same installations. Each day's goes into a new folder, so that a test which
is running never has its agent replaced.
"""

import datetime
import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

CACHE = platformdirs.user_cache_path("moorage-tests") / "agents"
KEPT_INSTALLATIONS = 2


def npm(package, folder):
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, package], check=True)


def pypi(package, folder):
    """With Python 3.12, the one version that all of these agents accept."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", "3.12", folder], check=True)
    install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, package]
    subprocess.run(install, check=True)


def program_in(folder, name):
    # npm 10 deletes Cline's link, along with the other platforms' packages that have the same one.
    places = ("node_modules/.bin", f"node_modules/{name}/bin", "bin")
    programs = [Path(folder, place, name) for place in places]
    return next(filter(Path.exists, programs), programs[0]).resolve(strict=True)


def todays_installation(name, install, package):
    """The folder that holds `package`. `install` is `npm` or `pypi`."""
    folder = CACHE / name / datetime.datetime.now(datetime.UTC).date().isoformat()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (finished := folder / "finished").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(package, folder)
            finished.touch()
            for old in sorted(folder.parent.glob("*-*-*"))[:-KEPT_INSTALLATIONS]:
                shutil.rmtree(old, ignore_errors=True)
    return folder
