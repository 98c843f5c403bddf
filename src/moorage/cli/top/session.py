"""Keeps the list of `moorage top` current, and carries out what is chosen in it."""

import asyncio
import contextlib
import os
import subprocess
import sys
from typing import Any

import click
from prompt_toolkit import PromptSession

from moorage.cli.printing import print_text, printable
from moorage.cli.questions import question_text
from moorage.cli.top.screen import Chosen, FleetScreen
from moorage.client import AsyncClient, MoorageError
from moorage.client.fleet import FLEET_COLLECTIONS, FleetMirror
from moorage.client.fleet_rows import FleetRow
from moorage.protocol import LOCAL
from moorage.protocol.calls import Stream
from moorage.protocol.collections import Watch
from moorage.protocol.resources import WatchResources
from moorage.protocol.tasks import StartTask


async def run_top() -> None:
    mirror = FleetMirror()
    screen = FleetScreen(mirror)

    async def follow(stream: Stream[Any]) -> None:
        while True:
            try:
                async for item in client.stream(stream):
                    mirror.apply(item)
                    screen.app.invalidate()
            except MoorageError as error:
                await client.wait_for_restart(error)

    async def interact() -> None:
        while chosen := await screen.app.run_async():
            try:
                screen.message = await _carry_out(client, chosen)
            except MoorageError as error:
                screen.message = error.message

    async with AsyncClient() as client:
        await client.caller()
        work = (interact(), follow(Watch(list(FLEET_COLLECTIONS))), follow(WatchResources()))
        tasks = [asyncio.create_task(each) for each in work]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        done.pop().result()


async def _carry_out(client: AsyncClient, chosen: Chosen) -> str:
    """Returns a line to show under the list."""
    action, row = chosen
    if action == "diff":
        return await _show_diff(client, row)
    if action == "start":
        await client.call(StartTask(row.run or row.id))
        return "Started."
    if row.terminal is None:
        return "That task has no terminal."
    if action == "attach":
        # A process of its own, since attaching takes over the keyboard and the signals.
        attach = [sys.executable, "-P", "-m", "moorage", "attach", row.terminal]
        done = await asyncio.to_thread(subprocess.run, attach, stderr=subprocess.PIPE, text=True)
        return done.stderr.strip()
    if action == "prompt":
        if not (text := await _ask(row, "", "Prompt")):
            return ""
        await client.queue_prompt(row.terminal, text)
        return "Sent. A busy agent gets it after its turn."
    if (question := await client.question(row.terminal)) is None:
        return "That agent is not asking anything."
    if not (answer := await _ask(row, question_text(question), "Answer")):
        return ""
    await client.answer(row.terminal, answer, to=question)
    return "Answered."


async def _ask(row: FleetRow, text: str, label: str) -> str:
    print_text(f"\n{printable(row.title)}\n{text}")
    with contextlib.suppress(KeyboardInterrupt, EOFError):
        return (await PromptSession[str]().prompt_async(f"{label} (empty goes back): ")).strip()
    return ""


async def _show_diff(client: AsyncClient, row: FleetRow) -> str:
    if row.worktree is None:
        return "That task has no worktree."
    host = None if row.location == LOCAL else row.location
    run = row.run if row.worktree == row.repo else None
    review = await client.review(row.worktree, run=run, host=host)
    if not (diff := await client.review_diff(review, host=host)):
        return "It has changed nothing."
    await asyncio.to_thread(_page, diff)
    return ""


def _page(diff: str) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    lines = (printable(line.expandtabs(4)) for line in diff.split("\n"))
    styled = (click.style(line, fg=colours.get(line[:1])) + "\n" for line in lines)
    # Without these flags, `less` would leave a short diff at once and the list would cover it.
    os.environ["LESS"] = f"{os.environ.get('LESS', '')} -R -+F -+X"
    click.echo_via_pager(styled, color=True)
