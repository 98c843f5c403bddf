"""A key's way to a program and its echo's way back, without a browser."""

import asyncio
import contextlib
import json
import os
import random
import statistics
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from urllib.parse import urlsplit

import aiohttp
import msgspec

from bench import peers
from bench.report import Row, Target, percentile
from moorage.keeper.spawn import set_window
from moorage.protocol import PROTOCOL_VERSION, frames, views
from moorage.protocol.calls import Hello
from moorage.protocol.frames import Kind
from tests.support.instance import Instance, sandbox

# Types one letter, and returns once it has come back.
Echo = Callable[[bytes], Awaitable[None]]

ECHOING = ("sh", "-c", "stty raw -echo; echo ready; exec cat")
FLOODS, BURNERS = 8, 10
BURNING = ("sh", "-c", "while :; do :; done")
# Letters that end no escape sequence that tmux draws with.
LETTERS = (b"Q", b"Z", b"W")
PAUSE_SECONDS = 0.02


def measure(quick: bool) -> list[Row]:
    with sandbox() as box:
        return asyncio.run(compare(box.start(), *((1, 5) if quick else (3, 150))))


async def compare(box: Instance, rounds: int, keys: int) -> list[Row]:
    tmux = peers.Tmux(box)
    quiet: dict[str, list[float]] = {"ours": [], "theirs": []}
    loaded: dict[str, list[float]] = {"ours": [], "theirs": []}
    burning: dict[str, list[float]] = {"ours": [], "theirs": []}
    burners = [BURNING] * BURNERS
    async with (
        aiohttp.ClientSession() as http,
        through_moorage(http, box) as moorage,
        through_ttyd(http, box) as ttyd,
        through_tmux(tmux, box) as attached,
    ):
        for _ in range(rounds):
            quiet["ours"].append(statistics.median(await milliseconds(moorage, keys)))
            quiet["theirs"].append(statistics.median(await milliseconds(ttyd, keys)))
        for _ in range(rounds):
            for found, hidden, share in (
                (loaded, [("yes",)] * FLOODS, 0.99),
                (burning, burners, 0.9),
            ):
                terminals = [box.new(*argv) for argv in hidden]
                found["ours"].append(percentile(await milliseconds(moorage, keys), share))
                for terminal in terminals:
                    box.close(terminal)
                sessions = [tmux.new(*argv) for argv in hidden]
                found["theirs"].append(percentile(await milliseconds(attached, keys), share))
                for session in sessions:
                    tmux.run("kill-session", "-t", session)
    return [
        Row(
            measure="Keystroke to echo at the WebSocket, median",
            unit="ms",
            peer="ttyd",
            target=Target("ratio", 1.5),
            **quiet,
        ),
        Row(
            measure="The same while 8 hidden terminals run `yes`, 99th percentile",
            unit="ms",
            peer="attached tmux",
            target=Target("ratio", 1),
            **loaded,
        ),
        Row(
            measure="The same while 10 hidden terminals burn CPU, 90th percentile",
            unit="ms",
            peer="attached tmux",
            target=Target("ratio", 1),
            **burning,
        ),
    ]


async def milliseconds(echo: Echo, keys: int) -> list[float]:
    samples = []
    for count in range(keys):
        await asyncio.sleep(PAUSE_SECONDS * random.uniform(0.5, 1.5))
        started = time.perf_counter()
        await echo(LETTERS[count % len(LETTERS)])
        samples.append((time.perf_counter() - started) * 1e3)
    return samples


@contextlib.asynccontextmanager
async def through_moorage(http: aiohttp.ClientSession, box: Instance) -> AsyncIterator[Echo]:
    terminal, url = box.new(*ECHOING), urlsplit(box.sign_in_url())
    origin, code = f"http://{url.netloc}", url.fragment.partition("=")[2]
    async with http.post(f"{origin}/api/session", json={"code": code}) as answer:
        headers = {"Authorization": f"Bearer {(await answer.json())['token']}"}
    async with http.ws_connect(f"{origin}/api/socket", headers=headers) as socket:

        async def send(kind: Kind, channel: int, payload: bytes) -> None:
            await socket.send_bytes(frames.encode_message(kind, channel, payload))

        async def until(text: bytes) -> None:
            while True:
                kind, _, payload = frames.decode_message(await socket.receive_bytes())
                if kind == Kind.DATA:
                    await send(Kind.ACK, 2, frames.ACK_COUNT.pack(len(payload)))
                    if text in payload:
                        return

        async def echo(letter: bytes) -> None:
            await send(Kind.DATA, 2, letter)
            await until(letter)

        await send(Kind.CALL, 1, msgspec.json.encode(Hello(PROTOCOL_VERSION)))
        await send(Kind.CALL, 2, msgspec.json.encode(views.View(terminal)))
        await until(b"ready")
        yield echo


@contextlib.asynccontextmanager
async def through_ttyd(http: aiohttp.ClientSession, box: Instance) -> AsyncIterator[Echo]:
    async with http.ws_connect(f"{peers.ttyd(box, *ECHOING)}/ws", protocols=["tty"]) as socket:

        async def until(text: bytes) -> None:
            # The first byte of a message is its kind: 0 for input and for output.
            while not (got := await socket.receive_bytes()).startswith(b"0") or text not in got:
                pass

        async def echo(letter: bytes) -> None:
            await socket.send_bytes(b"0" + letter)
            await until(letter)

        await socket.send_bytes(json.dumps({"columns": peers.COLS, "rows": peers.ROWS}).encode())
        await until(b"ready")
        yield echo


@contextlib.asynccontextmanager
async def through_tmux(tmux: peers.Tmux, box: Instance) -> AsyncIterator[Echo]:
    master, slave = os.openpty()
    set_window(master, peers.COLS, peers.ROWS)
    command = [*tmux.command, "attach", "-t", tmux.new(*ECHOING)]
    env = box.env | {"TERM": "xterm-256color"}
    client = subprocess.Popen(command, stdin=slave, stdout=slave, env=env, start_new_session=True)
    drawn, more = bytearray(), asyncio.Event()

    def read() -> None:
        drawn.extend(os.read(master, 65536))
        more.set()

    async def until(text: bytes) -> None:
        while text not in drawn:
            more.clear()
            await more.wait()

    async def echo(letter: bytes) -> None:
        drawn.clear()  # A redraw repeats earlier letters, which must not count as this one's echo.
        os.write(master, letter)
        await until(letter)

    asyncio.get_running_loop().add_reader(master, read)
    try:
        await until(b"ready")
        yield echo
    finally:
        asyncio.get_running_loop().remove_reader(master)
        client.kill()
        client.wait()
        os.close(master)
        os.close(slave)
