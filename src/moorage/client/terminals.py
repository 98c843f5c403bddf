"""Operations on terminals."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from moorage.client.here import Folder, Which, environment_for, folder_on, named
from moorage.client.steps import Flow, Steps, ask, data_of, operation, several, streaming, wait
from moorage.protocol import terminals as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Halves, Lifetime, Size, Start, Terminal, join
from moorage.protocol.search import MAX_MATCHES, Found, Query, Search
from moorage.protocol.sensors import Exec


class Output(NamedTuple):
    output: str
    exit_code: int | None
    cut: bool  # Some of the output is left out.


def _joined(halves: Halves) -> Terminal:
    return join(halves.authored, halves.observed)


class TerminalOperations:
    @operation
    def ls(self) -> Steps[list[Terminal]]:
        """Every terminal, oldest first."""
        return (yield from ask(calls.ListTerminals(), repeatable=True)).joined()

    @operation
    def show(self, terminal: Which) -> Steps[Terminal]:
        """One terminal as it is now."""
        return _joined((yield from ask(calls.ShowTerminal(named(terminal)), repeatable=True)))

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
        parent: Which | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Steps[Terminal]:
        """Start `argv`, or the login shell. Here, it gets this folder and this environment."""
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
            call.parent_id = (yield from ask(calls.ShowTerminal(named(parent)))).authored.id
        return _joined((yield from ask(call)))

    @operation
    def send(
        self,
        terminal: Which,
        text: str | bytes | Iterable[bytes] = "",
        *,
        keys: Sequence[str] = (),
        enter: bool = False,
        paste: bool = False,
    ) -> Steps[None]:
        """Write raw input: the text, then keys such as `ctrl-c`, then Enter."""
        data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
        pressed = (*several(keys), *["enter"] * enter)
        call = calls.Send(named(terminal), data=True, paste=paste and data != b"", keys=pressed)
        yield from ask(call, send=[data] if isinstance(data, bytes) else data)

    @operation
    def exec(self, terminal: Which, *command: str, timeout: float | None = None) -> Steps[Output]:
        """Run a line, or a program and its arguments, at a shell's prompt, and wait for its end."""
        output = bytearray()
        done = yield from ask(
            Exec(named(terminal), command),
            timeout=timeout,
            waiting_for="the command, which runs on",
            receive=output.extend,
        )
        return Output(output.decode(errors="replace"), done.exit_code, done.cut)

    @operation
    def read(
        self, terminal: Which, *, history: bool = False, tail: int | None = None
    ) -> Steps[str]:
        """The screen as text, each row ending in a newline. `tail` reaches into history."""
        return (yield from data_of(calls.Read(named(terminal), "text", history, tail))).decode()

    @operation
    def snapshot(
        self, terminal: Which, *, history: bool = False, tail: int | None = None
    ) -> Steps[bytes]:
        """The output that makes a fresh terminal of the same size equal to this one."""
        return (yield from data_of(calls.Read(named(terminal), "vt", history, tail)))

    @operation
    def wait_text(
        self, terminal: Which, pattern: str, *, timeout: float | None = None
    ) -> Steps[str]:
        """The first match of a regex that is on screen now, or is printed from now on."""
        return (yield from wait(calls.WaitText(named(terminal), pattern), repr(pattern), timeout))

    @operation
    def wait_exit(self, terminal: Which, *, timeout: float | None = None) -> Steps[int | None]:
        """The exit code, once the program has ended. None if it cannot be known."""
        return (yield from wait(calls.WaitExit(named(terminal)), "the exit", timeout))

    @operation
    def resize(self, terminal: Which, cols: int, rows: int) -> Steps[None]:
        """Set the size, until a view takes it over."""
        yield from ask(calls.Resize(named(terminal), Size(cols, rows).check()))

    @operation
    def rename(self, terminal: Which, name: str | None) -> Steps[None]:
        """Give it a name to use in place of its id. None takes the name away."""
        yield from ask(calls.UpdateTerminal(named(terminal), name=name))

    @operation
    def set_intent(self, terminal: Which, intent: str | None) -> Steps[None]:
        """Note what it is for. None clears the note."""
        yield from ask(calls.UpdateTerminal(named(terminal), intent=intent))

    @operation
    def mute(self, terminal: Which, *, muted: bool = True) -> Steps[None]:
        """A muted terminal gives no notices."""
        yield from ask(calls.UpdateTerminal(named(terminal), muted=muted))

    @operation
    def sleep(self, terminal: Which) -> Steps[Terminal]:
        """Freeze its screen and end its processes."""
        return _joined((yield from ask(calls.SleepTerminal(named(terminal)))))

    @operation
    def wake(self, terminal: Which, start: Start = "auto") -> Steps[Terminal]:
        """Start a shell or resume an agent. Any other command needs `again` or `shell`."""
        return _joined((yield from ask(calls.WakeTerminal(named(terminal), start))))

    @operation
    def close(self, terminal: Which, *, purge: bool = False) -> Steps[None]:
        """End its processes and remove it. Without `purge`, a durable one can be reopened."""
        yield from ask(calls.CloseTerminal(named(terminal), purge))

    @operation
    def closed(self) -> Steps[list[Terminal]]:
        """The closed terminals that can be reopened, latest first."""
        closed = yield from ask(calls.ListClosed())
        return [join(each.authored, each.observed, saving=True) for each in closed]

    @operation
    def reopen(self, terminal: Which | None = None) -> Steps[Terminal]:
        """Bring a closed terminal back, asleep: this one, or the one closed last."""
        if terminal is None:
            if not (closed := (yield from ask(calls.ListClosed()))):
                raise MoorageError("not_found", "there is no closed terminal to reopen")
            terminal = closed[0].authored.id
        return _joined((yield from ask(calls.ReopenTerminal(named(terminal)))))

    @streaming
    def search(
        self,
        text: str,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        terminals: Sequence[Which] = (),
        limit: int | None = None,
        limit_each: int = MAX_MATCHES,
    ) -> Flow[Found]:
        """The matching lines of each terminal, as they are found. Closing it ends the search."""
        among = tuple(map(named, several(terminals)))
        return Flow(Search(Query(text, regex, ignore_case), among, limit, limit_each))
