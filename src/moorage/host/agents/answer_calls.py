"""The calls that read an agent's open question, and type the answer to it."""

import asyncio
import time
import weakref

from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.text_input import check_text, paste, press
from moorage.host.agents.tracker import RECHECK_SECONDS, AgentTracker
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.agents import Answer, GetQuestion, Question
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.clock import uptime
from moorage.rpc.router import Router

KEY_GAP_SECONDS = 0.05
# How long an agent gets to echo an answer, or to close its dialog.
ANSWER_SECONDS = 2.0
# How long to wait for a question's text. Codex reports that it is waiting, but draws its dialog
# only a second after the last key.
DIALOG_SECONDS = 2.0
# This much of an answer is looked for on the screen, as proof that the agent took it.
ECHO_CHARS = 12


def register(router: Router, terminals: TerminalRegistry, agents: AgentRegistry) -> None:
    answer_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()

    async def question(call: GetQuestion, _: Channel) -> Question | None:
        tracker = agents.trackers.get(terminals.require(call.terminal).id)
        return await _open_question(tracker) if tracker else None

    async def answer(call: Answer, _: Channel) -> None:
        terminal = terminals.require(call.terminal)
        async with answer_locks.setdefault(terminal.id, asyncio.Lock()):
            tracker = agents.trackers.get(terminal.id)
            asked = await _open_question(tracker) if tracker else None
            if tracker is None or asked is None:
                raise MoorageError("conflict", "nothing is being asked there; nothing was typed")
            if call.since not in (None, asked.since):
                raise MoorageError("conflict", "it is asking something else now; nothing was typed")
            if asked.choices:
                await _pick_choice(tracker, asked, call.answer)
            else:
                await _type_answer(tracker, call.answer)
            if tracker.question == asked:
                # Until the dialog has gone, a second answer could land in whatever follows it.
                await tracker.wait_for_change(ANSWER_SECONDS)

    router.add(GetQuestion, question)
    router.add(Answer, answer)


async def _open_question(tracker: AgentTracker) -> Question | None:
    """The question that the screen shows now, if the agent is still waiting."""
    while True:
        await tracker.read_screen()
        still_open = tracker.agent.state == tracker.machine.deciding_finding().state == "waiting"
        asked = tracker.question if still_open else None
        waited = uptime() - tracker.machine.current.since
        if asked is None or asked.text or waited >= DIALOG_SECONDS:
            return asked
        await tracker.wait_for_change(RECHECK_SECONDS)


async def _type_answer(tracker: AgentTracker, answer: str) -> None:
    terminal = tracker.terminal
    check_text(answer)
    start, before = answer.strip()[:ECHO_CHARS], await tracker.read_screen()
    await paste(terminal, answer)
    # Wait for the echo. Without one this may be a menu, where Enter picks whatever is selected.
    deadline = time.monotonic() + ANSWER_SECONDS
    while (await tracker.read_screen()).count(start) <= before.count(start):
        if time.monotonic() > deadline:
            raise MoorageError("conflict", "it took no text; answer in the terminal itself")
        await asyncio.sleep(KEY_GAP_SECONDS)
    if (asked := await _open_question(tracker)) is not None and not asked.choices:
        await press(terminal, "enter")


async def _pick_choice(tracker: AgentTracker, asked: Question, answer: str) -> None:
    terminal, machine = tracker.terminal, tracker.machine
    wanted = answer.strip().casefold()
    chosen = next((c for c in asked.choices if wanted in (c.key, c.label.casefold())), None)
    if chosen is None:
        offered = ", ".join(f"{choice.key} ({choice.label[:40]})" for choice in asked.choices)
        raise MoorageError("invalid", f"answer with one of {offered}")
    keys = () if machine.choices_are_numbered else machine.profile.answers[chosen.label]
    # The profile's keys assume that the dialog's cursor has not been moved. A number of two digits
    # cannot be typed, since the agent would act on the first.
    if (keys and machine.typed_at >= machine.current.since) or len(chosen.key) > 1:
        raise MoorageError("conflict", "this choice can only be made in the terminal itself")
    for key in keys or (chosen.key,):
        await press(terminal, key)
        await asyncio.sleep(KEY_GAP_SECONDS)
