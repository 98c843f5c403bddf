"""Give one task to three agents in three worktrees, answer what they ask, and print their diffs.

    python examples/fan_out.py claude "Make the date parser accept ISO weeks"

Run it inside a git repository. `moorage commands` lists what can stand in place of `claude`.
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from moorage.client import Client
from moorage.protocol.runs import Invocation

asking_the_user = threading.Lock()


def see_through(client: Client, run: Invocation) -> str:
    """Put each of an agent's questions to the user, and return its diff once it has finished."""
    if run.terminal is None:
        return f"It did not start: {run.error}"
    while client.wait_agent(run.terminal).state == "waiting":
        if question := client.question(run.terminal):
            choices = ", ".join(f"{choice.key} {choice.label}" for choice in question.choices)
            with asking_the_user:
                answer = input(f"{run.branch} asks: {question.text} [{choices}] ")
            client.answer(run.terminal, answer, to=question)
    return client.run_diff(client.wait_run(run))


def main(command: str, task: str) -> None:
    with Client() as client, ThreadPoolExecutor() as pool:
        runs = client.run(command, task, worktrees=3)
        diffs = list(pool.map(lambda run: see_through(client, run), runs))
    for run, diff in zip(runs, diffs, strict=True):
        print(f"\n=== {run.branch}\n{diff}")


if __name__ == "__main__":
    main(*sys.argv[1:])
