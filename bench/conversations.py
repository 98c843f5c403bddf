"""What reading conversations costs: the last reply of a long one, and fifty agents at work."""

import json
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import agents, peers
from bench.fleet import Fleet
from bench.report import Row, Target
from moorage.protocol.conversations import GetReply
from moorage.protocol.usage import GetUsage
from tests.support.fake_agent import FakeAgent
from tests.support.instance import Instance, sandbox, wait_until

REPLY = "\n".join(f"Finding {number} of the report." for number in range(120))
# Runs beside a recording, and adds a step of work to a transcript every two seconds.
WRITER = """
import datetime, threading, uuid
def write_steps(step=pickle.load(open(__file__ + ".step", "rb"))):
    while True:
        now = datetime.datetime.now(datetime.UTC).isoformat()
        with open(os.path.expandvars("$HOME/$MOORAGE_TERMINAL.jsonl"), "a") as file:
            file.write(step.replace("{time}", now).replace("{id}", uuid.uuid4().hex))
        time.sleep(2)
threading.Thread(target=write_steps, daemon=True).start()
"""


def claude_step() -> str:
    """A tool call, 8 kB of its output and a reply, as Claude Code stores them."""
    usage = {"input_tokens": 1000, "output_tokens": 100}
    call = {"type": "tool_use", "id": "t{id}", "name": "Bash", "input": {"command": "make test"}}
    result = {"type": "tool_result", "tool_use_id": "t{id}", "content": "a line of output\n" * 500}
    messages = [
        ("assistant", {"id": "a{id}", "content": [call], "usage": usage}),
        ("user", {"content": [result]}),
        (
            "assistant",
            {"id": "b{id}", "content": [{"type": "text", "text": REPLY}], "usage": usage},
        ),
    ]
    records = ({"type": kind, "timestamp": "{time}", "message": each} for kind, each in messages)
    return "".join(f"{json.dumps(record)}\n" for record in records)


def measure(quick: bool) -> list[Row]:
    count, lines, seconds = (1, 100, 0.3) if quick else (50, peers.HISTORY, 10)
    return [last_reply(quick), cpu_of_reading(count, lines, seconds)]


def last_reply(quick: bool) -> Row:
    sizes, rounds = ((100_000, 50_000), 2) if quick else ((200_000_000, 1_000_000), 25)
    step = claude_step().replace("{time}", "2026-01-01T00:00:00Z")
    with sandbox() as moorage:
        fake = FakeAgent(moorage.start())
        moorage.set("agent.fake-agent.reader", "claude")
        (folder := fake.store / "conversations").mkdir(parents=True)
        terminals = [fake.idle() for _ in sizes]
        for terminal, size in zip(terminals, sizes, strict=True):
            with (folder / f"{fake.session(terminal)}.jsonl").open("w") as file:
                file.writelines(step.replace("{id}", str(n)) for n in range(size // len(step)))
        moorage.call(GetUsage(), timeout=600)  # Counting its tokens would otherwise run meanwhile.
        times: dict[str, list[float]] = {terminal: [] for terminal in terminals}
        for _ in range(rounds):
            for terminal in terminals:
                began = time.perf_counter()
                assert moorage.call(GetReply(terminal)).text == REPLY
                times[terminal].append((time.perf_counter() - began) * 1000)
    return Row(
        measure="The last reply of a 200 MB conversation",
        unit="ms",
        ours=times[terminals[0]],
        peer="Moorage with 1 MB",
        theirs=times[terminals[1]],
        scaling=True,
        target=Target("ratio", 2),
    )


def cpu_of_reading(count: int, lines: int, seconds: float) -> Row:
    with sandbox() as reading, sandbox() as not_reading:
        start_writing_agents(reading, "claude", count, lines)
        start_writing_agents(not_reading, "", count, lines)
        # At the same time: the machine's speed drifts by more than the two differ.
        with ThreadPoolExecutor() as beside:
            peer = beside.submit(agents.play, not_reading, not_reading.daemons, seconds)
            ours, theirs = agents.play(reading, reading.daemons, seconds)[0], peer.result()[0]
        wait_until(lambda: len(reading.call(GetUsage()).terminals) == count)
    return Row(
        measure="CPU with 50 agents at work, reading their conversations",
        unit="% of a core",
        ours=ours,
        peer="Moorage with no readers",
        theirs=theirs,
        scaling=True,
        target=Target("ratio", 1.1),
    )


def start_writing_agents(box: Instance, reader: str, count: int, lines: int) -> None:
    fleet, players = Fleet(box, lines), agents.players(box, count)
    box.start()
    # With no `resume_args`, an agent's file is read though it has told no session.
    profile = {
        "reader": reader,
        "conversation_file": "~/$MOORAGE_TERMINAL.jsonl",
        "resume_args": [],
    }
    for name in {player.name for player in players}:
        box.set(f"agent.{name}", profile)
    for player in set(players):
        start, loop, rest = player.read_text().rpartition("while True:\n")
        player.write_text(start + WRITER + loop + rest)
        Path(f"{player}.step").write_bytes(pickle.dumps(claude_step()))
    for player in players:
        fleet.in_moorage(1, player)
