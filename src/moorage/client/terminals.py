"""Operations on terminals."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from moorage.client.here import Folder, TerminalRef, environment_for, folder_on, terminal_ref
from moorage.client.steps import (
    Steps,
    StreamStep,
    as_tuple,
    ask,
    data_of,
    operation,
    streaming,
    wait,
)
from moorage.protocol import terminals as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Halves, Lifetime, Size, Terminal, WakeMode, join
from moorage.protocol.search import MAX_MATCHES, Query, Search, SearchResult
from moorage.protocol.sensors import Exec


class Output(NamedTuple):
    """The result of `exec`."""

    output: str
    exit_code: int | None
    cut: bool  # True if some of the output was dropped, because it was read too slowly.


def _joined(halves: Halves) -> Terminal:
    return join(halves.authored, halves.observed)


class TerminalOperations:
    @operation
    def ls(self) -> Steps[list[Terminal]]:
        """Every terminal, oldest first."""
        return (yield from ask(calls.ListTerminals(), repeatable=True)).joined()

    @operation
    def show(self, terminal: TerminalRef) -> Steps[Terminal]:
        """One terminal as it is now."""
        return _joined(
            (yield from ask(calls.ShowTerminal(terminal_ref(terminal)), repeatable=True))
        )

    @operation
    def new(
        self,
        *argv: str,
        name: str | None = None,
        cwd: Folder | None = None,
        size: tuple[int, int] | None = None,
        host: str | None = None,
        lifetime: Lifetime | None = None,
        intent: str | None = None,
        parent: TerminalRef | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Steps[Terminal]:
        """Start `argv`, or the login shell. A local one inherits this folder and environment."""
        call = calls.NewTerminal(
            argv=argv,
            name=name,
            cwd=folder_on(host, cwd),
            size=size and Size(*size).check(),
            location=host,
            lifetime=lifetime,
            intent=intent,
            env=dict(env or {}),
            inherit=environment_for(host),
        )
        if parent is not None:
            call.parent_id = (yield from ask(calls.ShowTerminal(terminal_ref(parent)))).authored.id
        return _joined((yield from ask(call)))

    @operation
    def send(
        self,
        terminal: TerminalRef,
        text: str | bytes | Iterable[bytes] = "",
        *,
        keys: Sequence[str] = (),
        enter: bool = False,
        paste: bool = False,
    ) -> Steps[None]:
        """Write raw input: the text, then keys such as `ctrl-c`, then Enter."""
        data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
        pressed = (*as_tuple(keys), *["enter"] * enter)
        call = calls.Send(
            terminal_ref(terminal), data=True, paste=paste and data != b"", keys=pressed
        )
        yield from ask(call, send=[data] if isinstance(data, bytes) else data)

    @operation
    def exec(
        self, terminal: TerminalRef, *command: str, timeout: float | None = None
    ) -> Steps[Output]:
        """Run a line, or a program and its arguments, at a shell's prompt, and wait for its end."""
        output = bytearray()
        done = yield from ask(
            Exec(terminal_ref(terminal), command),
            timeout=timeout,
            waiting_for="the command, which runs on",
            receive=output.extend,
        )
        return Output(output.decode(errors="replace"), done.exit_code, done.cut)

    @operation
    def read(
        self, terminal: TerminalRef, *, history: bool = False, tail: int | None = None
    ) -> Steps[str]:
        """The screen as text, each row ending in a newline. `tail` reaches into history."""
        return (
            yield from data_of(calls.Read(terminal_ref(terminal), "text", history, tail))
        ).decode()

    @operation
    def snapshot(
        self, terminal: TerminalRef, *, history: bool = False, tail: int | None = None
    ) -> Steps[bytes]:
        """The output that makes a fresh terminal of the same size equal to this one."""
        return (yield from data_of(calls.Read(terminal_ref(terminal), "vt", history, tail)))

    @operation
    def wait_text(
        self, terminal: TerminalRef, pattern: str, *, timeout: float | None = None
    ) -> Steps[str]:
        """Wait for a regex to match the current screen or later output, and return the match."""
        return (
            yield from wait(calls.WaitText(terminal_ref(terminal), pattern), repr(pattern), timeout)
        )

    @operation
    def wait_exit(
        self, terminal: TerminalRef, *, timeout: float | None = None
    ) -> Steps[int | None]:
        """Wait for the program to end, and return its exit code, or None if that is unknown."""
        return (yield from wait(calls.WaitExit(terminal_ref(terminal)), "the exit", timeout))

    @operation
    def resize(self, terminal: TerminalRef, cols: int, rows: int) -> Steps[None]:
        """Set the terminal's size. It holds until a view sets its own."""
        yield from ask(calls.Resize(terminal_ref(terminal), Size(cols, rows).check()))

    @operation
    def rename(self, terminal: TerminalRef, name: str | None) -> Steps[None]:
        """Give the terminal a name to use in place of its id. None removes the name."""
        yield from ask(calls.UpdateTerminal(terminal_ref(terminal), name=name))

    @operation
    def set_intent(self, terminal: TerminalRef, intent: str | None) -> Steps[None]:
        """Set the note that says what the terminal is for. None clears it."""
        yield from ask(calls.UpdateTerminal(terminal_ref(terminal), intent=intent))

    @operation
    def mute(self, terminal: TerminalRef, *, muted: bool = True) -> Steps[None]:
        """Turn a terminal's notices off, or with `muted=False` on again."""
        yield from ask(calls.UpdateTerminal(terminal_ref(terminal), muted=muted))

    @operation
    def sleep(self, terminal: TerminalRef) -> Steps[Terminal]:
        """Save the terminal's screen and end its processes, so that it can be woken later."""
        return _joined((yield from ask(calls.SleepTerminal(terminal_ref(terminal)))))

    @operation
    def wake(self, terminal: TerminalRef, start: WakeMode = "auto") -> Steps[Terminal]:
        """Restart the shell or resume the agent. Any other command needs `again` or `shell`."""
        return _joined((yield from ask(calls.WakeTerminal(terminal_ref(terminal), start))))

    @operation
    def close(self, terminal: TerminalRef, *, purge: bool = False) -> Steps[None]:
        """End a terminal and remove it. Without `purge`, a durable one can be reopened."""
        yield from ask(calls.CloseTerminal(terminal_ref(terminal), purge))

    @operation
    def closed(self) -> Steps[list[Terminal]]:
        """The closed terminals that can be reopened, latest first."""
        closed = yield from ask(calls.ListClosed())
        return [join(each.authored, each.observed, saving=True) for each in closed]

    @operation
    def reopen(self, terminal: TerminalRef | None = None) -> Steps[Terminal]:
        """Bring a closed terminal back, asleep. The default is the one that was closed last."""
        if terminal is None:
            if not (closed := (yield from ask(calls.ListClosed()))):
                raise MoorageError("not_found", "there is no closed terminal to reopen")
            terminal = closed[0].authored.id
        return _joined((yield from ask(calls.ReopenTerminal(terminal_ref(terminal)))))

    @streaming
    def search(
        self,
        text: str,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        terminals: Sequence[TerminalRef] = (),
        limit: int | None = None,
        limit_each: int = MAX_MATCHES,
    ) -> StreamStep[SearchResult]:
        """Yield each terminal's matching lines. Closing the generator ends the search."""
        among = tuple(map(terminal_ref, as_tuple(terminals)))
        return StreamStep(Search(Query(text, regex, ignore_case), among, limit, limit_each))
