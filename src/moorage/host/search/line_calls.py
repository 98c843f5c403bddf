"""The calls that read a terminal's history by line: to show a search hit, or a page of lines."""

from moorage.host.search.history_text import HistoryText, with_history_text
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.search import FoundLine, LinePage, LinePosition, LocateLine, ReadLines
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, terminals: TerminalRegistry) -> None:
    async def locate_line(call: LocateLine, _: Channel) -> LinePosition | None:
        terminal = terminals.require(call.terminal)
        return await with_history_text(terminal, lambda text: locate(text, call.found))

    async def read_lines(call: ReadLines, _: Channel) -> LinePage:
        terminal = terminals.require(call.terminal)
        return await with_history_text(terminal, lambda text: page(text, call.around, call.count))

    router.add(LocateLine, locate_line)
    router.add(ReadLines, read_lines)


def locate(text: HistoryText, found: FoundLine) -> LinePosition | None:
    number, wanted, sealed = found.number, found.text.strip(), text.sealed
    if number < sealed.first_line:
        return None
    if not any(wanted in line for line in text.lines(range(number, number + 1))):
        # A program may have redrawn its screen. Then only a line that is unique there is safe.
        unsealed = enumerate(text.lines(range(sealed.next_line, text.end)), sealed.next_line)
        twins = [other for other, line in unsealed if wanted in line]
        if len(twins) != 1:
            return None
        number = twins[0]
    return LinePosition(number=number, segment=text.serial_of(number))


def page(text: HistoryText, around: int | None, count: int) -> LinePage:
    oldest, end = text.sealed.first_line, text.end
    first = end - count if around is None else min(around - count // 2, end - count)
    numbers = range(max(oldest, first), end)[:count]
    return LinePage(first=numbers.start, lines=text.lines(numbers), oldest=oldest, newest=end - 1)
