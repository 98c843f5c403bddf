"""The `moorage` command. Each verb is a module of `commands`, loaded only when it is used."""

import gc
import os
import sys

# Exit statuses, as `timeout` and shells use them.
FAILED, TIMED_OUT, INTERRUPTED, BROKEN_PIPE = 1, 124, 130, 141


def main() -> None:
    # Imports allocate many objects and no garbage, so collecting during them only wastes time.
    gc.set_threshold(50_000)
    from moorage.cli.printing import print_error
    from moorage.protocol.errors import MoorageError

    try:
        _dispatch(sys.argv[1:])
    except MoorageError as error:
        print_error(error.message)
        sys.exit(TIMED_OUT if error.code == "timeout" else FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # Or Python's flush at exit would print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(BROKEN_PIPE)
    except OSError as error:
        print_error(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        sys.exit(FAILED)
    finally:
        gc.freeze()  # Skips the garbage collection at exit.


def _dispatch(arguments: list[str]) -> None:
    # Shell prompts and status bars run `ls` all the time, and importing click would double its
    # time.
    if arguments in (["ls"], ["ls", "--json"]):
        from moorage.cli.listing import list_terminals

        list_terminals(as_json=len(arguments) == 2)
    else:
        from moorage.cli.root import run
        from moorage.cli.settings_warnings import warn_when_connected

        # Those two report the warnings themselves. Completion passes no arguments.
        if arguments[:1] not in (["status"], ["doctor"]) and "_MOORAGE_COMPLETE" not in os.environ:
            warn_when_connected()
        run(arguments)
