"""Carries SSH's questions, such as for a password, from its askpass program to the user."""

import asyncio
import contextlib
import os
import shlex
import sys
import uuid
from typing import Literal

from moorage.home import Home
from moorage.home.files import write_atomically
from moorage.hub.hosts.environment import local_environment
from moorage.hub.storage.collections import Collections
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import QUESTIONS, AnswerSsh, AskSshQuestion, SshQuestion
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_OPEN = 100
MAX_TEXT_CHARS = 4000


def kind_of(text: str, hint: str) -> Literal["secret", "yes_no", "notice"]:
    """`hint` is SSH_ASKPASS_PROMPT, which SSH leaves unset when it asks about a host key."""
    if hint == "none":
        return "notice"
    return "yes_no" if hint == "confirm" or "(yes/no" in text else "secret"


class SshQuestions:
    def __init__(self, home: Home, collections: Collections) -> None:
        self.open = collections.live(QUESTIONS)
        self._home = home
        self._answers: dict[str, asyncio.Future[str | None]] = {}
        self._declined: set[str] = set()

    def register(self, router: Router) -> None:
        router.add(AskSshQuestion, self._serve_ask)
        router.add(AnswerSsh, self._serve_answer)

    async def environment(self, location: str) -> dict[str, str]:
        """Prepare a new attempt to connect, and return the environment for its `ssh`."""
        self._declined.discard(location)
        program = self._home.run / "askpass"
        argv = [sys.executable, "-P", "-m", "moorage.client.askpass", *map(str, self._home)]
        # If the disk is full, the script from an earlier attempt still works.
        with contextlib.suppress(OSError):
            script = f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'
            write_atomically(program, os.fsencode(script), 0o700)
        askpass = {"SSH_ASKPASS": str(program), "SSH_ASKPASS_REQUIRE": "force"}
        return {**await local_environment(self._home), **askpass, "MOORAGE_ASKING_FOR": location}

    def open_for(self, location: str) -> list[str]:
        return [key for key, question in self.open.items() if question.location == location]

    def declined(self, location: str) -> bool:
        """True if the user declined a question during the latest attempt to connect."""
        return location in self._declined

    def withdraw(self, location: str) -> None:
        """Close a host's open questions without an answer."""
        for key in self.open_for(location):
            self._resolve(key, None)

    async def _serve_ask(self, call: AskSshQuestion, _: Channel) -> str | None:
        # SSH asks for a password three times. Once the user has declined, do not ask them again.
        if len(self.open) >= MAX_OPEN or call.location in self._declined:
            return None
        key, text = str(uuid.uuid4()), call.text.strip()[:MAX_TEXT_CHARS]
        answer = self._answers[key] = asyncio.Future[str | None]()
        kind = kind_of(text, call.hint)
        self.open.put(key, SshQuestion(id=key, location=call.location, kind=kind, text=text))
        try:
            return await answer
        finally:
            self._resolve(key, None)

    async def _serve_answer(self, call: AnswerSsh, _: Channel) -> None:
        if call.question not in self.open:
            raise MoorageError("conflict", "SSH is no longer asking that")
        if call.answer is None:
            self._declined.add(self.open[call.question].location)
        self._resolve(call.question, call.answer)

    def _resolve(self, key: str, answer: str | None) -> None:
        self.open.drop(key)
        if (waiting := self._answers.pop(key, None)) and not waiting.done():
            waiting.set_result(answer)
