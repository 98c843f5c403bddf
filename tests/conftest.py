import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.instance import sandbox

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

# As a shell script's background job, pytest starts with SIGINT ignored. The commands that tests
# interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def stopped_moorage():
    """An instance of the test's own that has not been started."""
    with sandbox() as instance:
        yield instance


@pytest.fixture
def moorage(stopped_moorage):
    """A running instance of the test's own."""
    return stopped_moorage.start()


@pytest.fixture(scope="module")
def shared_moorage():
    """One running instance for a module, for tests that keep to their own terminals."""
    with sandbox() as instance:
        yield instance.start()
