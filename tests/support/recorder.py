"""Keeps its input and its resizes in the given folder, and prints what comes down a pipe there."""

import os
import select
import signal
import sys
import tty

os.chdir(sys.argv[1])
tty.setraw(0)
received, resizes = (os.open(name, os.O_WRONLY | os.O_CREAT) for name in ("input", "resizes"))
signal.signal(
    signal.SIGWINCH, lambda *_: os.write(resizes, b"%dx%d\n" % (*os.get_terminal_size(),))
)
output = os.open("output", os.O_RDWR)
while True:
    for ready in select.select([0, output], [], [])[0]:
        if not (data := os.read(ready, 1 << 16)):
            sys.exit()
        while data:
            data = data[os.write(received if ready == 0 else 1, data) :]
