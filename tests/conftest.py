import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.instance import Instance

pytest_plugins = [
    f"tests.support.{path.stem}"
    for path in sorted(Path(__file__).with_name("support").glob("*.py"))
    if "@pytest.fixture" in path.read_text()
]

# Seeded and quick, unless FUZZ=N asks for N fresh examples of each property.
_fuzz = int(os.environ.get("FUZZ", 0))
settings.register_profile(
    "ours", max_examples=_fuzz or 60, derandomize=not _fuzz, deadline=None, database=None
)
settings.load_profile("ours")


def _instance():
    # Not under pytest's own folder, whose long paths would wrap on a terminal's screen.
    with tempfile.TemporaryDirectory(prefix="mt-", ignore_cleanup_errors=True) as folder:
        instance = Instance(folder)
        try:
            yield instance
        finally:
            instance.destroy()


@pytest.fixture
def stopped_moorage():
    """An instance of the test's own that has not been started."""
    yield from _instance()


@pytest.fixture
def moorage(stopped_moorage):
    """A running instance of the test's own."""
    return stopped_moorage.start()


@pytest.fixture(scope="module")
def shared_moorage():
    """One running instance for a module, for tests that keep to their own terminals."""
    for instance in _instance():
        yield instance.start()
