"""SSH's askpass program: `python -m moorage.client.askpass STATE CONFIG QUESTION`.

It sends SSH's question to the hub, and prints the user's answer.
"""

import os
import sys
from pathlib import Path

from moorage.client.connection import Connection
from moorage.home import Home
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import AskSshQuestion


def main(home: Home, question: str) -> None:
    text = question.encode(errors="replace").decode()
    ask = AskSshQuestion(
        os.environ["MOORAGE_ASKING_FOR"], text, os.environ.get("SSH_ASKPASS_PROMPT", "")
    )
    try:
        with Connection.open(home, start=False) as hub:
            answer = hub.call(ask)
    except MoorageError as error:
        sys.exit(error.message)
    if answer is None:
        sys.exit(1)
    sys.stdout.buffer.write(f"{answer}\n".encode())


if __name__ == "__main__":
    main(Home(Path(sys.argv[1]), Path(sys.argv[2])), " ".join(sys.argv[3:]))
