"""Typing for the user: a prompt that is known to have started, and the answer to a question."""

import asyncio
import re
import time
import weakref

from moorage.host.agents.roster import Roster
from moorage.host.agents.tracker import Tracker
from moorage.host.preferences import Preferences
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import (
    AgentSettings,
    Answer,
    AwaitStart,
    GetQuestion,
    Question,
    SubmitPrompt,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensed import Agent
from moorage.rpc.channel import Channel
from moorage.rpc.clock import uptime
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_PROMPT_BYTES = 512 << 10
# Agents take an Enter that comes right after a paste for part of it.
PASTE_SECONDS = 0.3
ENTERS = 3
KEY_GAP_SECONDS = 0.05
ANSWER_SECONDS = 2.0
# Codex says that it waits, but holds its dialog back until a second after the last key.
DIALOG_SECONDS = 2.0
ECHO_CHARS = 12
# With no event to wait for, such as for an agent that has yet to start, the screen is read again.
RECHECK_SECONDS = 0.2
# A shell that has printed nothing for this long is not about to start an agent.
QUIET_SHELL_SECONDS = 3.0

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def register(
    router: Router,
    terminals: TerminalRegistry,
    roster: Roster,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    answering = weakref.WeakValueDictionary[str, asyncio.Lock]()

    async def prompt(call: SubmitPrompt, _: Channel) -> Agent:
        terminal, settings = terminals.require(call.id), preferences.settings.section(AgentSettings)
        _check_text(call.text)
        lock = roster.prompting.setdefault(terminal.id, asyncio.Lock())
        await lock.acquire()
        try:
            tracker = await _ready(terminal, roster, settings.ready_seconds)
        except BaseException:
            lock.release()
            raise
        # A caller that gives up now must not leave the text lying in the box.
        submitting = tasks.start(_submit(tracker, call.text, settings.submit_seconds))
        submitting.add_done_callback(lambda _: lock.release())
        return await asyncio.shield(submitting)

    async def await_start(call: AwaitStart, _: Channel) -> None:
        terminal = terminals.require(call.id)
        deadline = time.monotonic() + preferences.settings.section(AgentSettings).ready_seconds
        while terminal.running and time.monotonic() < deadline:
            tracker = roster.trackers.get(terminal.id)
            if tracker and tracker.agent.state != "unknown" and not await _starting(tracker):
                return
            await asyncio.sleep(RECHECK_SECONDS)

    async def question(call: GetQuestion, _: Channel) -> Question | None:
        tracker = roster.trackers.get(terminals.require(call.terminal).id)
        return await _open_question(tracker) if tracker else None

    async def answer(call: Answer, _: Channel) -> None:
        terminal = terminals.require(call.terminal)
        async with answering.setdefault(terminal.id, asyncio.Lock()):
            tracker = roster.trackers.get(terminal.id)
            asked = await _open_question(tracker) if tracker else None
            if tracker is None or asked is None:
                raise MoorageError("conflict", "nothing is being asked there; nothing was typed")
            if call.since not in (None, asked.since):
                raise MoorageError("conflict", "it is asking something else now; nothing was typed")
            await _answer(tracker, asked, call.answer)
            if tracker.question == asked:
                # Until the dialog has gone, a second answer could land in whatever follows it.
                await tracker.changed(ANSWER_SECONDS)

    router.add(SubmitPrompt, prompt)
    router.add(AwaitStart, await_start)
    router.add(GetQuestion, question)
    router.add(Answer, answer)


def _check_text(text: str) -> None:
    if not text.strip():
        raise MoorageError("invalid", "the text is empty")
    if len(text.encode(errors="replace")) > MAX_PROMPT_BYTES:
        raise MoorageError("limit", f"the text is over {MAX_PROMPT_BYTES:,} bytes; name a file")
    if control := _CONTROLS.search(text):
        raise MoorageError(
            "invalid", f"the text holds the control character {control[0]!a}; `send` takes those"
        )


async def _starting(tracker: Tracker) -> bool:
    takes_pastes = await tracker.terminal.read_screen(lambda screen: screen.bracketed_paste)
    idle = tracker.agent.state == "idle"
    return idle and tracker.machine.starting(uptime(), takes_pastes=takes_pastes)


async def _ready(terminal: Terminal, roster: Roster, patience: float) -> Tracker:
    """An agent at its input box. A turn may take any time; doubt may last only `patience`."""
    began = doubt_since = time.monotonic()
    while True:
        terminal.live_pty()
        tracker, now = roster.trackers.get(terminal.id), time.monotonic()
        if tracker is None:
            foreground = terminal.observed.foreground
            at_prompt = foreground is not None and foreground.pid == terminal.observed.pid
            active_at = max(terminal.last_output_at, terminal.last_input_at)
            quiet = now - (active_at if active_at > 0 else began) > QUIET_SHELL_SECONDS
            if (at_prompt and quiet and not terminal.launch.argv) or now - doubt_since >= patience:
                raise MoorageError("conflict", "no agent runs there; `send` types into anything")
            await asyncio.sleep(RECHECK_SECONDS)
            continue
        takes_pastes = await terminal.read_screen(lambda screen: screen.bracketed_paste)
        shown = await tracker.look()
        state = tracker.agent.state
        if state == "waiting":
            raise _asking(tracker, "nothing was typed")
        if state == "idle" and tracker.machine.finding().state == "idle":
            if tracker.machine.starting(uptime(), takes_pastes=takes_pastes):
                await tracker.changed(RECHECK_SECONDS)
                continue
            draft = tracker.machine.draft.strip()
            if len(draft) > 2 and draft in "\n".join(shown.rstrip().split("\n")[-8:]):
                raise MoorageError(
                    "conflict", f"there is unsent text in the input box of {tracker.name}; "
                    "send or clear it first"
                )  # fmt: skip
            return tracker
        if state == "working":
            await tracker.changed()
            doubt_since = time.monotonic()
        elif now - doubt_since >= patience:
            raise MoorageError(
                "conflict",
                f"the state of {tracker.name} is unknown, so nothing was typed; "
                "`moorage explain` says why",
            )
        else:
            await tracker.changed(RECHECK_SECONDS)


async def _submit(tracker: Tracker, text: str, patience: float) -> Agent:
    terminal, memory = tracker.terminal, tracker.machine.memory
    await _paste(terminal, text)
    turns, entered = memory.turns, False
    for _ in range(ENTERS):
        await tracker.look()
        if tracker.ended or (entered and (memory.turns > turns or memory.state == "waiting")):
            break
        if tracker.machine.finding().state == "waiting" and not entered:
            raise _asking(tracker, "the prompt was not submitted")
        if tracker.has_tty and tracker.machine.finding().state not in ("waiting", "unknown"):
            await _press(terminal, "enter")
            entered = True
        deadline = time.monotonic() + patience / ENTERS
        while memory.turns == turns and memory.state != "waiting" and not tracker.ended:
            if (left := deadline - time.monotonic()) <= 0:
                break
            await tracker.changed(left)
    if entered and (memory.turns > turns or memory.state == "waiting"):
        return tracker.agent
    tracker.machine.left_unsent(text)
    outcome = "ended" if tracker.ended else f"started no turn within {patience:g} s"
    raise MoorageError(
        "failed", f"the prompt was not submitted: {tracker.name} {outcome}; `moorage read` shows it"
    )


async def _open_question(tracker: Tracker) -> Question | None:
    while True:
        await tracker.look()
        still_open = tracker.agent.state == tracker.machine.finding().state == "waiting"
        asked = tracker.question if still_open else None
        if asked is None or asked.text or uptime() - tracker.machine.memory.since >= DIALOG_SECONDS:
            return asked
        await tracker.changed(RECHECK_SECONDS)


async def _answer(tracker: Tracker, asked: Question, answer: str) -> None:
    terminal, machine = tracker.terminal, tracker.machine
    if not asked.choices:
        _check_text(answer)
        start, before = answer.strip()[:ECHO_CHARS], await tracker.look()
        await _paste(terminal, answer)
        # In a menu without numbers, Enter would pick whatever its cursor is on.
        deadline = time.monotonic() + ANSWER_SECONDS
        while (await tracker.look()).count(start) <= before.count(start):
            if time.monotonic() > deadline:
                raise MoorageError("conflict", "it took no text; answer in the terminal itself")
            await asyncio.sleep(KEY_GAP_SECONDS)
        if (now := await _open_question(tracker)) is not None and not now.choices:
            await _press(terminal, "enter")
        return
    wanted = answer.strip().casefold()
    chosen = next((c for c in asked.choices if wanted in (c.key, c.label.casefold())), None)
    if chosen is None:
        offered = ", ".join(f"{choice.key} ({choice.label[:40]})" for choice in asked.choices)
        raise MoorageError("invalid", f"answer with one of {offered}")
    keys = () if machine.numbered else machine.profile.answers[chosen.label]
    # Such keys count from where the dialog's cursor starts, and `1` would be taken for `10`.
    if (keys and machine.typed_at >= machine.memory.since) or len(chosen.key) > 1:
        raise MoorageError("conflict", "this choice can only be made in the terminal itself")
    for key in keys or (chosen.key,):
        await _press(terminal, key)
        await asyncio.sleep(KEY_GAP_SECONDS)


async def _paste(terminal: Terminal, text: str) -> None:
    data = text.strip("\r\n").encode(errors="replace")
    pasted = await terminal.read_screen(lambda screen: screen.encode_paste(data))
    if b"\r" in pasted and not pasted.startswith(b"\x1b[200~"):
        raise MoorageError("invalid", "this agent takes no pastes, so the text must be one line")
    terminal.write(pasted)
    await asyncio.sleep(PASTE_SECONDS)


async def _press(terminal: Terminal, key: str) -> None:
    try:
        terminal.write(await terminal.read_screen(lambda screen: screen.encode_key(key)))
    except ValueError as error:
        raise MoorageError("invalid", f"in the agent's profile, {error}") from None


def _asking(tracker: Tracker, outcome: str) -> MoorageError:
    text = " ".join(tracker.machine.memory.text.split())[-200:]
    return MoorageError(
        "conflict", f"{tracker.name} is asking something, so {outcome}; answer it first: {text}"
    )
