"""A reply in one line of plain text."""

import pytest

from moorage.agents.conversations.shortening import without_markdown


@pytest.mark.parametrize(
    ("reply", "plain"),
    [
        ("## Done\nI changed `__init__`, **no** more", "Done\nI changed __init__, no more"),
        ("```python\nx = 2 ** 3 ** 4\n```", "\nx = 2 ** 3 ** 4\n"),
        ("> See [the docs](https://example.com/a)", "See the docs"),
        ("#12 calls hooks[0](x) on **/*.py", "#12 calls hooks[0](x) on **/*.py"),
    ],
)
def test_markdown_is_left_out(reply, plain):
    assert without_markdown(reply) == plain
