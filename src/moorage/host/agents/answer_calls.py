"""The calls that read an agent's open question, and type the answer to it."""

import asyncio
import contextlib
import time
import weakref

from moorage.agents.menus import is_highlighted
from moorage.agents.patterns import last_match
from moorage.agents.questions import agrees
from moorage.agents.screen_rules import BOTTOM_LINES
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.text_input import check_text, echo_of, paste, press
from moorage.host.agents.tracker import RECHECK_SECONDS, AgentTracker
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.agents import QUESTION_CHANGED, Answer, Choice, GetQuestion, Question
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.clock import uptime
from moorage.rpc.router import Router
from moorage.screen import Screen

KEY_GAP_SECONDS = 0.05
# How long an agent gets to echo an answer, or to move its cursor.
ANSWER_SECONDS = 2.0
# How long an agent gets to close its dialog. On a busy machine it may take several seconds.
CLOSE_SECONDS = 10.0
# How long to wait for a question's text. Codex reports that it is waiting, but draws its dialog
# only a second after the last key.
DIALOG_SECONDS = 2.0
MAX_BUTTONS = 6


def register(router: Router, terminals: TerminalRegistry, agents: AgentRegistry) -> None:
    answer_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()

    async def question(call: GetQuestion, _: Channel) -> Question | None:
        tracker = agents.trackers.get(terminals.require(call.terminal).id)
        return await _open_question(tracker) if tracker else None

    async def answer(call: Answer, _: Channel) -> None:
        terminal = terminals.require(call.terminal)
        async with answer_locks.setdefault(terminal.id, asyncio.Lock()):
            tracker = agents.trackers.get(terminal.id)
            delay = tracker.machine.profile.answer_delay_seconds if tracker else 0
            asked = await _open_question(tracker, delay) if tracker else None
            if tracker is None or asked is None:
                raise MoorageError("conflict", "nothing is being asked there; nothing was typed")
            if call.since not in (None, asked.since) or call.question not in (None, asked.id):
                raise MoorageError(
                    "conflict",
                    "it is asking something else now; nothing was typed",
                    cause=QUESTION_CHANGED,
                )
            if tracker.machine.answer_is_unread:
                raise MoorageError(
                    "conflict", "it has not reacted to its last answer yet; nothing was typed"
                )
            await _give_answer(tracker, asked, call.answer)
            await _wait_until_closed(tracker, asked)

    router.add(GetQuestion, question)
    router.add(Answer, answer)


async def _open_question(tracker: AgentTracker, min_age: float = 0) -> Question | None:
    """The question on the screen, once it is `min_age` seconds old. None unless the agent waits."""
    while True:
        await tracker.read_screen()
        machine = tracker.machine
        if not tracker.agent.state == machine.deciding_finding().state == "waiting":
            return None
        asked, waited = tracker.question, uptime() - machine.current.since
        closing = machine.open_question.is_closing(uptime())
        if asked and not closing and waited >= max(min_age, 0 if asked.text else DIALOG_SECONDS):
            return asked
        await tracker.wait_for_change(RECHECK_SECONDS)


async def _wait_until_closed(tracker: AgentTracker, asked: Question) -> None:
    """Wait for the answered question to go, or the caller's next `wait` would return at once."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(CLOSE_SECONDS):
            while not tracker.ended and (shown := tracker.question) and shown.since == asked.since:
                await tracker.wait_for_change(RECHECK_SECONDS)


async def _give_answer(tracker: AgentTracker, asked: Question, answer: str) -> None:
    wanted = answer.strip().casefold()
    by_key = (choice for choice in asked.choices if wanted == choice.key)
    by_label = (choice for choice in asked.choices if wanted == choice.label.casefold())
    chosen = next(by_key, None) or next(by_label, None)
    text_choice = next((choice for choice in asked.choices if choice.takes_text), None)
    if chosen and chosen.takes_text:
        raise MoorageError("invalid", f"to pick {chosen.label!r}, answer with the text itself")
    if chosen:
        await _pick_choice(tracker, asked, chosen)
    elif text_choice:
        check_text(answer)
        await _move_cursor(tracker, asked, text_choice)
        await _type_answer(tracker, asked, answer)
    elif asked.choices:
        offered = ", ".join(f"{choice.key} ({choice.label[:40]})" for choice in asked.choices)
        raise MoorageError("invalid", f"answer with one of {offered}")
    else:
        await _type_answer(tracker, asked, answer)


async def _type_answer(tracker: AgentTracker, asked: Question, answer: str) -> None:
    terminal = tracker.terminal
    check_text(answer)
    start = echo_of(answer)
    before = await tracker.read_screen()
    await paste(terminal, answer)
    # Wait for the echo. Without one this may be a menu, where Enter picks whatever is selected.
    deadline = time.monotonic() + ANSWER_SECONDS
    while (await tracker.read_screen()).count(start) <= before.count(start):
        if time.monotonic() > deadline:
            raise MoorageError("conflict", "it took no text; answer in the terminal itself")
        await asyncio.sleep(KEY_GAP_SECONDS)
    # A question such as `[y/n]` closes at the first key, and Enter would go to the next one.
    if _is_still_shown(tracker, asked) and bool(tracker.machine.choices) == bool(asked.choices):
        await press(terminal, "enter")


async def _pick_choice(tracker: AgentTracker, asked: Question, chosen: Choice) -> None:
    menu = tracker.machine.menu
    if menu is None:
        await _press_profile_keys(tracker, asked, chosen)
        return
    # An agent acts on the first digit of two, and a choice that takes text takes a digit as text.
    in_text = menu.cursor is not None and asked.choices[menu.cursor].takes_text
    if last_match(tracker.machine.profile.escape_choice, chosen.label):
        await press(tracker.terminal, "escape")
    elif menu.numbered and len(chosen.key) == 1 and not in_text:
        await press(tracker.terminal, chosen.key)
    else:
        await _move_cursor(tracker, asked, chosen)
        await press(tracker.terminal, "enter")


async def _move_cursor(tracker: AgentTracker, asked: Question, chosen: Choice) -> None:
    """Press Up or Down, one step at a time, until the screen shows the cursor on `chosen`."""

    def cursor() -> int | None:
        return menu.cursor if (menu := tracker.machine.menu) else None

    wanted = asked.choices.index(chosen)
    for _ in asked.choices:
        if (before := cursor()) is None or not _is_still_shown(tracker, asked):
            break
        if before == wanted:
            if tracker.machine.choices[wanted].label == chosen.label:
                return
            break
        await press(tracker.terminal, "down" if before < wanted else "up")
        deadline = time.monotonic() + ANSWER_SECONDS
        while cursor() in (before, None):
            if time.monotonic() > deadline:
                raise _cursor_not_confirmed(chosen)
            await asyncio.sleep(KEY_GAP_SECONDS)
            await tracker.read_screen()
    raise _cursor_not_confirmed(chosen)


async def _press_profile_keys(tracker: AgentTracker, asked: Question, chosen: Choice) -> None:
    terminal, machine = tracker.terminal, tracker.machine
    keys = machine.profile.answers[chosen.label]
    if machine.typed_at >= machine.current.since and "enter" in keys:
        # The profile's keys start from the first button, and the user may have selected another.
        await _select_button(tracker, asked, chosen)
        keys = ("enter",)
    for key in keys:
        await press(terminal, key)
        # With no menu on the screen, the keys do not tell the state machine what was picked.
        machine.open_question.said_yes = agrees(chosen, machine.profile.limit_choice)
        await asyncio.sleep(KEY_GAP_SECONDS)


async def _select_button(tracker: AgentTracker, asked: Question, chosen: Choice) -> None:
    """Press Left until `chosen` is the highlighted one of a row of buttons."""
    terminal = tracker.terminal
    rows = await terminal.read_screen(Screen.preview)
    for _ in range(MAX_BUTTONS):
        await tracker.read_screen()
        if not _is_still_shown(tracker, asked):
            break
        if is_highlighted(rows, chosen.label):
            return
        await press(terminal, "left")
        before, deadline = rows, time.monotonic() + ANSWER_SECONDS
        while (rows := await terminal.read_screen(Screen.preview))[-BOTTOM_LINES:] == before[
            -BOTTOM_LINES:
        ]:
            if time.monotonic() > deadline:
                raise _cursor_not_confirmed(chosen)
            await asyncio.sleep(KEY_GAP_SECONDS)
    raise _cursor_not_confirmed(chosen)


def _is_still_shown(tracker: AgentTracker, asked: Question) -> bool:
    waiting = tracker.agent.state == tracker.machine.deciding_finding().state == "waiting"
    return waiting and tracker.since == asked.since


def _cursor_not_confirmed(chosen: Choice) -> MoorageError:
    return MoorageError(
        "conflict",
        f"the cursor was not seen on {chosen.label!r}, so nothing was picked; "
        "answer in the terminal itself",
    )
