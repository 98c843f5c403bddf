import re

import psutil
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from moorage.client import MoorageError
from moorage.host.search.matching import Matcher
from moorage.protocol.records import Size
from moorage.protocol.search import MAX_LINE_CHARS, Query, Search
from moorage.protocol.views import Costs
from tests.support.instance import PATIENCE, wait_until

RUNAWAY = r"^(a|aa)+\1$"


def find(text, query, limit=100, cols=80, **options):
    return Matcher(Query(query, **options)).find("t", text, cols=cols, limit=limit)


@pytest.mark.parametrize(
    ("text", "query", "options", "expected"),
    [
        pytest.param("a.c\nabc", "a.c", {}, [(1, "a.c")], id="plain text is no regex"),
        pytest.param("Err\nerr", "err", {}, [(2, "err")], id="case counts"),
        pytest.param("ÉTÉ", "été", {"ignore_case": True}, [(1, "ÉTÉ")], id="case of any script"),
        pytest.param("a\nb\na b", r"a\sb", {"regex": True}, [(3, "a b")], id="within one line"),
        pytest.param("ab\nb", "^b$", {"regex": True}, [(2, "b")], id="anchors are a line's"),
        pytest.param("x x x", "x", {}, [(1, "x")], id="a line is given once"),
    ],
)
def test_matching(text, query, options, expected):
    lines = find(text, query, **options).lines
    assert [(found.line, found.text[found.start : found.end]) for found in lines] == expected


@given(st.lists(st.text("ab", max_size=9)), st.integers(0, 5))
def test_the_latest_matches_are_kept_and_the_rest_counted(lines, limit):
    found = find("\n".join(lines), "ab", limit, cols=4)
    wanted = [number for number, line in enumerate(lines, 1) if "ab" in line]
    assert [line.line for line in found.lines] == wanted[found.omitted :]
    assert len(found.lines) == min(limit, len(wanted))
    for line in found.lines:
        rows = [row for below in lines[line.line :] for row in re.findall(".{1,4}|^$", below)]
        assert line.rows_below == len(rows)


LETTERS = "kKsSiIéÉ\u0130\u0131\u017f\u212a\0"


@given(st.text(LETTERS + "\n"), st.text(LETTERS, min_size=1, max_size=3), st.booleans())
@example("\0k", "k", False)
@example("\u212aÉs", "kéS", True)
def test_the_quick_check_rules_out_no_match(text, query, ignore_case):
    matcher = Matcher(Query(query, ignore_case=ignore_case))
    assert matcher.may_match(text.encode()) or not matcher.find("t", text, cols=9, limit=9).lines


def test_a_very_long_line_is_cut_around_its_match():
    (line,) = find("." * 50_000 + "pin" + "." * 50_000, "pin").lines
    assert (line.cut, len(line.text)) == (True, MAX_LINE_CHARS)
    assert line.text[line.start : line.end] == "pin"


def search(moorage, text, terminals=(), regex=False, **fields):
    with moorage.connect() as hub:
        call = Search(Query(text, regex), tuple(terminals), **fields)
        return list(hub.stream(call, timeout=PATIENCE))


def printing(moorage, output, **fields):
    code = "import sys; print(eval(sys.argv[1]) + 'end', end='', flush=True); input()"
    terminal = moorage.python(code, output, **fields)
    moorage.wait_text(terminal, "end$")
    return terminal


def searchers(moorage):
    return psutil.Process(moorage.pids()["host"]).children()


def test_every_rung_is_searched_and_stays_where_it_is(moorage):
    output = r"'-' * 37 + 'needle\n' + 'hay\n' * 3000"
    shared = {"output": output, "size": Size(40, 10)}
    moorage.set("terminal.compact_after_seconds", 0.1)
    paged = printing(moorage, **shared)
    ephemeral = printing(moorage, lifetime="ephemeral", **shared)
    asleep = printing(moorage, **shared)
    moorage.sleep(asleep)
    wait_until(lambda: not any(cost.memory_bytes for cost in moorage.call(Costs()).values()))
    moorage.set("terminal.compact_after_seconds", 0)
    resident = printing(moorage, **shared)
    covered = printing(moorage, output + r" + '\x1b[?1049h\x1b[H'", size=Size(40, 10))
    printing(moorage, "'nothing'")

    def rungs():
        return {key: (c.rung, c.memory_bytes > 0) for key, c in moorage.call(Costs()).items()}

    before = rungs()
    found = search(moorage, "needle")
    assert {f.terminal for f in found} == {paged, ephemeral, asleep, resident, covered}
    for each in found:
        (line,) = each.lines
        assert (line.line, line.text, line.start) == (1, "-" * 37 + "needle", 37)
        assert line.rows_below == 3001 or each.terminal == covered
    assert rungs() == before
    assert moorage.show(asleep).state == "sleeping"
    wait_until(lambda: not searchers(moorage), "a search process stayed")


def test_limits_keep_the_latest_lines_and_count_the_rest(shared_moorage):
    rows = r"''.join(f'row {n}\n' for n in range(1200))"
    both = [printing(shared_moorage, rows) for _ in range(2)]
    found = search(shared_moorage, "row", both, limit=1500)
    assert sum(len(each.lines) for each in found) == 1500
    assert sum(each.omitted for each in found) == 900
    assert found[-1].lines[-1].text == "row 1199"
    few = search(shared_moorage, "row", both, limit_each=1)
    assert [([x.text for x in f.lines], f.omitted) for f in few] == [(["row 1199"], 1199)] * 2


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (RUNAWAY, "takes too long"),
        ("((a{999}){999}){999}", "takes too long"),
        ("(", "bad regex"),
        ("", "nothing to search for"),
    ],
)
def test_a_bad_or_runaway_regex_is_stopped_with_a_message(shared_moorage, pattern, message):
    shared_moorage.set("search.regex_seconds", 0.1)
    terminal = printing(shared_moorage, "'a' * 90 + '!'")
    with pytest.raises(MoorageError, match=message):
        search(shared_moorage, pattern, [terminal], regex=True)
    assert search(shared_moorage, "a!", [terminal])


def test_results_stream_keys_echo_and_a_cancel_ends_the_work(shared_moorage):
    moorage = shared_moorage
    moorage.set("search.regex_seconds", 600)
    stuck = printing(moorage, "'a' * 90 + '!'")
    quick = printing(moorage, r"'aa\n'")
    wait_until(lambda: not searchers(moorage))
    with moorage.connect() as hub:
        results = hub.stream(Search(Query(RUNAWAY, regex=True), (stuck, quick)), timeout=PATIENCE)
        assert next(results).terminal == quick
        moorage.send(stuck, "typed")
        moorage.wait_text(stuck, "typed")
        assert searchers(moorage)
        results.close()
        wait_until(lambda: not searchers(moorage), "the search ran on")
