"""Keeps its input and its resizes in the given folder, and prints what comes down a pipe there."""

import os
import select
import signal
import sys
import tty

tty.setraw(0)
received, resizes, output = (
    os.open(f"{sys.argv[1]}/{name}", os.O_RDWR | os.O_CREAT)
    for name in ("input", "resizes", "output")
)
signal.signal(
    signal.SIGWINCH, lambda *_: os.write(resizes, b"%dx%d\n" % (*os.get_terminal_size(),))
)
while True:
    for ready in select.select([0, output], [], [])[0]:
        if not (data := os.read(ready, 1 << 16)):
            sys.exit()
        while data:
            data = data[os.write(received if ready == 0 else 1, data) :]
