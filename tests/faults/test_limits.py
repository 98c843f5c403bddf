"""At each limit that the manual states, a call works. Past it comes a refusal that names it."""

import pytest

from moorage.client import MoorageError
from moorage.protocol import frames
from moorage.protocol.agents import Prompt
from moorage.protocol.files import Upload
from moorage.protocol.records import Size
from moorage.protocol.search import Query, Search
from moorage.protocol.settings import SetSetting
from moorage.protocol.terminals import Resize, Send, UpdateTerminal

FEW_TERMINALS = "import moorage.protocol.records as records; records.MAX_TERMINALS = 2"


def refusal(moorage, call, **options):
    with pytest.raises(MoorageError) as refused:
        moorage.call(call, **options)
    return refused.value.message


@pytest.mark.parametrize(
    ("call", "limit", "named"),
    [
        (lambda terminal, n: Resize(terminal, Size(n, 24)), 1000, "1000 columns"),
        (lambda terminal, n: Resize(terminal, Size(80, n)), 500, "500 rows"),
        (lambda _, n: SetSetting(("terminal", "shell_history_lines"), n), 10**6, "1,000,000"),
        (lambda _, n: SetSetting(("files", "upload_megabytes"), n), 2000, "2,000"),
        (lambda terminal, n: UpdateTerminal(terminal, name="n" * n), 100, "100 characters"),
        (lambda terminal, n: UpdateTerminal(terminal, intent="i" * n), 2000, "2000 characters"),
        (lambda _, n: Search(Query("s" * n)), 2000, "2000 characters"),
    ],
    ids=["columns", "rows", "history", "upload setting", "name", "intent", "search"],
)
def test_a_value(tidy_moorage, call, limit, named):
    terminal = tidy_moorage.new("cat")
    with tidy_moorage.connect() as hub:
        list(hub.stream(call(terminal, limit)))
    assert named in refusal(tidy_moorage, call(terminal, limit + 1))


def test_what_is_too_large_is_refused_whole(tidy_moorage):
    moorage, program = tidy_moorage, tidy_moorage.recorder()
    paste = Send(program.id, data=True, paste=True)
    assert "67,108,864 bytes" in refusal(moorage, paste, send=[bytes((64 << 20) + 1)])
    assert "524,288 bytes" in refusal(moorage, Prompt(program.id, "p" * ((512 << 10) + 1)))
    assert "16777216" in refusal(moorage, Send(program.id, "f" * frames.MAX_PAYLOAD_BYTES))
    moorage.set("files.upload_megabytes", 1)
    assert "over 1 MB" in refusal(moorage, Upload(program.id, "big"), send=[bytes(1_000_001)])
    assert not list(moorage.home.data.glob("uploads/*/*"))
    moorage.send(program.id, "only this")
    assert program.received(b"this") == b"only this"


def test_the_number_of_terminals(stopped_moorage):
    moorage = stopped_moorage.start_with(FEW_TERMINALS)
    first, _ = moorage.new("cat"), moorage.new("cat")
    assert "have 2 terminals; close some" in moorage.refusal("new", "--", "cat")
    moorage.close(first, purge=False)
    moorage.new("cat")
