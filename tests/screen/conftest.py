import pytest

from tests.screen.judge import Judge


@pytest.fixture(scope="session")
def judge(tmp_path_factory):
    judge = Judge(tmp_path_factory.mktemp("judge"))
    yield judge
    judge.close()
