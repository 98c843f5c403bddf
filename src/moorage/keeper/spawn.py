"""Starting a program on a new PTY, as a terminal emulator would."""

import contextlib
import fcntl
import os
import selectors
import signal
import struct
import termios
from typing import NoReturn

from moorage.home.daemons import restore_descriptor_limit

_IUTF8 = 0x4000  # The same on Linux and macOS; Python 3.11 lacks the name.
# A working folder on a lost network drive can block the child forever, and the keeper waits for it.
START_SECONDS = 10


def set_window(descriptor: int, cols: int, rows: int, cell: tuple[int, int] = (8, 16)) -> None:
    """Set a PTY's size. `cell` is the width and height of one cell, in pixels."""
    width, height = min(cols * cell[0], 0xFFFF), min(rows * cell[1], 0xFFFF)
    fcntl.ioctl(descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", rows, cols, width, height))


def spawn(argv: list[str], cwd: str, env: dict[str, str], cols: int, rows: int) -> tuple[int, int]:
    """Return the program's pid and its PTY master. Raises `OSError` with a message for the user."""
    with contextlib.ExitStack() as always, contextlib.ExitStack() as on_failure:
        try:
            master, slave = os.openpty()
            on_failure.callback(os.close, master)
            always.callback(os.close, slave)
            modes = termios.tcgetattr(slave)
            modes[0] |= _IUTF8
            termios.tcsetattr(slave, termios.TCSANOW, modes)
            set_window(master, cols, rows)
            # The child writes its error to this pipe. A successful exec closes the pipe instead.
            report_reader, report_writer = os.pipe()
            always.callback(os.close, report_reader)
            with os.fdopen(report_writer, "wb"):
                pid = os.fork()
                if pid == 0:
                    _exec_in_child(argv, cwd, env, slave, report_writer)
        except OSError as error:
            raise OSError(
                f"cannot open a terminal: {error.strerror}; "
                "close some, or raise the limits on open files, processes or PTYs"
            ) from None
        if not _readable(report_reader, START_SECONDS):
            os.kill(pid, signal.SIGKILL)
            raise OSError(
                f"{argv[0]} did not start within {START_SECONDS} s; "
                "check the drives that hold it, its folder and PATH"
            )
        if failure := os.read(report_reader, 4096):
            raise OSError(failure.decode(errors="replace"))
        on_failure.pop_all()
        return pid, master


def _readable(descriptor: int, seconds: float) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        return bool(selector.select(seconds))


def _exec_in_child(
    argv: list[str], cwd: str, env: dict[str, str], slave: int, report: int
) -> NoReturn:
    """After the fork: set up the session and exec the program, or write the error to `report`."""
    step = f"cannot enter the folder {cwd}"
    try:
        signal.set_wakeup_fd(-1)
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        os.chdir(cwd)
        step = f"cannot run {argv[0]}"
        os.login_tty(slave)
        restore_descriptor_limit()
        os.execvpe(argv[0], argv, env)
    except FileNotFoundError:
        os.write(report, f"{step}: not found; check its name and path".encode(errors="replace"))
    except BaseException as error:
        cause = getattr(error, "strerror", None) or error
        os.write(report, f"{step}: {cause}".encode(errors="replace"))
    finally:
        os._exit(127)
