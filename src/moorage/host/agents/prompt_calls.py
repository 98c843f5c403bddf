"""The calls that wait for an agent to be ready, give it a prompt, and see its turn start."""

import asyncio
import time
from typing import NamedTuple

from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.text_input import check_text, echo_of, paste, press
from moorage.host.agents.tracker import RECHECK_SECONDS, AgentTracker
from moorage.host.preferences import Preferences
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import QUESTION_OPEN, AgentSettings, AwaitStart, SubmitPrompt
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensed import Agent
from moorage.rpc.channel import Channel
from moorage.rpc.clock import uptime
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# Enter is pressed up to this many times, since an agent may take one for part of the paste.
MAX_ENTERS = 3
# A shell that has been quiet for this long is not about to start an agent.
QUIET_SHELL_SECONDS = 3.0
# The cause of the refusal of a prompt that would be joined to what the user has typed.
UNSENT_TEXT = "unsent_text"


class Shown(NamedTuple):
    screen: str
    input_line: str


async def shown_by(tracker: AgentTracker) -> Shown:
    return Shown(await tracker.read_screen(), tracker.machine.input_line)


def register(
    router: Router,
    terminals: TerminalRegistry,
    agents: AgentRegistry,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    async def prompt(call: SubmitPrompt, _: Channel) -> Agent:
        terminal, settings = terminals.require(call.id), preferences.settings.section(AgentSettings)
        check_text(call.text)
        lock = agents.prompt_locks.setdefault(terminal.id, asyncio.Lock())
        await lock.acquire()
        try:
            tracker = await wait_until_ready(terminal, agents, settings.ready_seconds)
        except BaseException:
            lock.release()
            raise
        # Shielded, so that a cancelled call does not leave unsent text in the input box.
        submitting = tasks.start(submit(tracker, call.text, settings.submit_seconds))
        submitting.add_done_callback(lambda _: lock.release())
        return await asyncio.shield(submitting)

    async def await_start(call: AwaitStart, _: Channel) -> None:
        terminal = terminals.require(call.id)
        deadline = time.monotonic() + preferences.settings.section(AgentSettings).ready_seconds
        while terminal.running and time.monotonic() < deadline:
            tracker = agents.trackers.get(terminal.id)
            if tracker and tracker.agent.state != "unknown" and not await _is_starting(tracker):
                return
            await asyncio.sleep(RECHECK_SECONDS)

    router.add(SubmitPrompt, prompt)
    router.add(AwaitStart, await_start)


async def _is_starting(tracker: AgentTracker) -> bool:
    takes_pastes = await tracker.terminal.read_screen(lambda screen: screen.bracketed_paste)
    idle = tracker.agent.state == "idle"
    return idle and tracker.machine.is_starting(uptime(), takes_pastes=takes_pastes)


async def wait_until_ready(
    terminal: Terminal, agents: AgentRegistry, timeout: float
) -> AgentTracker:
    """Wait until the terminal's agent can take a prompt.

    A turn may last any time. `timeout` limits only the wait for a missing agent or unknown state.
    """
    began = unknown_since = time.monotonic()
    while True:
        terminal.live_pty()  # Raises if the program has ended.
        tracker, now = agents.trackers.get(terminal.id), time.monotonic()
        if tracker is None:
            foreground = terminal.observed.foreground
            at_prompt = foreground is not None and foreground.pid == terminal.observed.pid
            active_at = max(terminal.last_output_at, terminal.last_input_at)
            quiet = now - (active_at if active_at > 0 else began) > QUIET_SHELL_SECONDS
            if (at_prompt and quiet and not terminal.launch.argv) or now - unknown_since >= timeout:
                raise MoorageError("conflict", "no agent runs there; `send` types into anything")
            await asyncio.sleep(RECHECK_SECONDS)
            continue
        takes_pastes = await terminal.read_screen(lambda screen: screen.bracketed_paste)
        screen_text = await tracker.read_screen()
        state = tracker.agent.state
        if state == "waiting":
            raise _question_open_error(tracker, "nothing was typed", QUESTION_OPEN)
        if state == "idle" and tracker.machine.deciding_finding().state == "idle":
            if tracker.machine.is_starting(uptime(), takes_pastes=takes_pastes):
                await tracker.wait_for_change(RECHECK_SECONDS)
                continue
            if tracker.machine.has_unsent_text(screen_text):
                raise MoorageError(
                    "conflict",
                    f"there is unsent text in the input box of {tracker.name}; "
                    "send or clear it first",
                    cause=UNSENT_TEXT,
                )
            return tracker
        if state == "working":
            await tracker.wait_for_change()
            unknown_since = time.monotonic()
        elif now - unknown_since >= timeout:
            raise MoorageError(
                "conflict",
                f"the state of {tracker.name} is unknown, so nothing was typed; "
                "`moorage explain` says why",
            )
        else:
            await tracker.wait_for_change(RECHECK_SECONDS)


async def _paste_prompt(tracker: AgentTracker, text: str, echo_seconds: float) -> Shown:
    """Paste `text`, and again if a loading agent dropped it. Returns the earlier screen."""
    before = await shown_by(tracker)
    await paste(tracker.terminal, text)
    is_first = not tracker.machine.current.turns
    if is_first and await _was_dropped(tracker, text, before, echo_seconds):
        tracker.terminal.report_dropped_input()
        before = await shown_by(tracker)
        await paste(tracker.terminal, text)
    return before


async def _was_dropped(tracker: AgentTracker, text: str, before: Shown, seconds: float) -> bool:
    """True if the paste never showed, and the input box went away and came back empty.

    Gemini CLI draws its box before it loads a resumed conversation, and drops keys while it loads.
    """
    start, deadline, box_went = echo_of(text), time.monotonic() + seconds, False
    while before.input_line and tracker.agent.state in ("idle", "unknown"):
        screen, box = await shown_by(tracker)
        if screen.count(start) > before.screen.count(start) or box not in ("", before.input_line):
            break
        if time.monotonic() >= deadline:
            return box_went and bool(box)
        box_went |= not box
        await tracker.wait_for_change(RECHECK_SECONDS)
    return False


async def submit(
    tracker: AgentTracker, text: str, timeout: float, pasted_on: Shown | None = None
) -> Agent:
    """Paste the text, and press Enter until a turn starts or a question opens.

    `pasted_on` says that an earlier host has pasted it already, and what the agent showed before.
    """
    terminal, machine, current = tracker.terminal, tracker.machine, tracker.machine.current
    start = echo_of(text)
    before, empty_box = pasted_on or await _paste_prompt(tracker, text, timeout / MAX_ENTERS)
    turns, entered, seen = current.turns, False, False

    def started() -> bool:
        return entered and (current.turns > turns or current.state == "waiting")

    async def was_taken() -> bool:
        """True if the text has been on the screen, and the input box is empty again."""
        nonlocal seen
        screen, box = await tracker.read_screen(), machine.input_line
        seen |= screen.count(start) > before.count(start) or box not in ("", empty_box)
        return entered and seen and bool(box) and (box == empty_box or len(box) == 1)

    for _ in range(MAX_ENTERS):
        taken = await was_taken()
        finding = machine.deciding_finding()
        # An agent that reports its state gets all of the time, since its turn may start late.
        if tracker.ended or started() or (taken and finding.source == "screen"):
            break
        if finding.state == "waiting" and not entered:
            raise _question_open_error(tracker, "the prompt was not submitted")
        if tracker.has_tty and not taken and finding.state not in ("waiting", "unknown"):
            await press(terminal, "enter")
            entered = True
        deadline = time.monotonic() + timeout / MAX_ENTERS
        while current.turns == turns and current.state != "waiting" and not tracker.ended:
            if (left := deadline - time.monotonic()) <= 0:
                break
            await tracker.wait_for_change(left)
    if not (started() or tracker.ended) and await was_taken() and not started():
        machine.on_missed_turn(uptime())
        tracker.flush()
    if started():
        return tracker.agent
    tracker.machine.on_failed_submit(text)
    outcome = "ended" if tracker.ended else f"started no turn within {timeout:g} s"
    raise MoorageError(
        "failed", f"the prompt was not submitted: {tracker.name} {outcome}; `moorage read` shows it"
    )


def _question_open_error(
    tracker: AgentTracker, outcome: str, cause: str | None = None
) -> MoorageError:
    text = " ".join(tracker.machine.current.text.split())[-200:]
    return MoorageError(
        "conflict",
        f"{tracker.name} is asking something, so {outcome}; answer it first: {text}",
        cause=cause,
    )
