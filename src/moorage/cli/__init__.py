"""The `moorage` command. Each verb is a module of `commands`, loaded only when it is used."""

import gc
import os
import sys

FAILED, TIMED_OUT, INTERRUPTED, READER_LEFT = 1, 124, 130, 141


def main() -> None:
    # Loading makes many objects and no garbage, so a collection meanwhile is only a delay.
    gc.set_threshold(50_000)
    from moorage.cli.printing import complain
    from moorage.protocol.errors import MoorageError

    try:
        _dispatch(sys.argv[1:])
    except MoorageError as error:
        complain(error.message)
        sys.exit(TIMED_OUT if error.code == "timeout" else FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or the flush at exit would fail aloud.
        sys.exit(READER_LEFT)
    except OSError as error:
        complain(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        sys.exit(FAILED)
    finally:
        gc.freeze()  # Spares the collections at exit.


def _dispatch(arguments: list[str]) -> None:
    # Prompts and status bars run this one all the time, and click would double its time.
    if arguments in (["ls"], ["ls", "--json"]):
        from moorage.cli.listing import list_terminals

        list_terminals(as_json=len(arguments) == 2)
    else:
        from moorage.cli.root import run

        run(arguments)
