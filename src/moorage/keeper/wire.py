"""The keeper's wire format: one JSON object on each line, with at most one descriptor attached."""

import errno
import json
import os
import socket
from collections import deque
from typing import Any

Message = dict[str, Any]

MAX_LINE_BYTES = 8 << 20
MAX_UNSENT_MESSAGES = 100_000
_MAX_DESCRIPTORS_PER_READ = 250
# macOS gives the last two when a descriptor does not fit into the socket's buffer.
_BUFFER_FULL = (errno.EAGAIN, errno.EMSGSIZE, errno.ENOBUFS)


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Wire:
    """A connection to or from the keeper, on a blocking or a non-blocking socket.

    A message's `fd` entry is a descriptor, which is passed to the other process.
    """

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._buffer = b""
        self._descriptors: deque[int] = deque()
        self._unsent: deque[tuple[bytes, int | None]] = deque()
        self._to_close: list[int] = []

    def send(self, message: Message) -> None:
        """Queue a message for `flush`. Its descriptor must stay open, or be given to `disown`.

        Duplicating the descriptor would be simpler, but handing all of them to a new host would
        then need twice as many open files.
        """
        if len(self._unsent) >= MAX_UNSENT_MESSAGES:
            raise ConnectionError("the other side has stopped reading")
        self._unsent.append((encode(message), message.get("fd")))

    def disown(self, descriptor: int) -> None:
        """Close a descriptor, once no queued message needs it."""
        if any(queued == descriptor for _, queued in self._unsent):
            self._to_close.append(descriptor)
        else:
            os.close(descriptor)

    def flush(self) -> bool:
        """Send as much as the socket accepts. True if nothing is left in the queue."""
        while self._unsent:
            line, descriptor = self._unsent[0]
            try:
                if descriptor is None:
                    sent = self.socket.send(line)
                else:
                    sent = socket.send_fds(self.socket, [line], [descriptor])
            except OSError as error:
                if error.errno in _BUFFER_FULL:
                    return False
                raise
            self._unsent.popleft()
            if sent < len(line):
                self._unsent.appendleft((line[sent:], None))
        while self._to_close:
            os.close(self._to_close.pop())
        return True

    def receive(self) -> list[Message]:
        """Read once, and return the complete messages.

        Raises `ConnectionError` at the end of the stream, or on a malformed message.
        """
        try:
            data, descriptors, _, _ = socket.recv_fds(
                self.socket, 1 << 16, _MAX_DESCRIPTORS_PER_READ
            )
        except BlockingIOError:
            return []
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self._descriptors.extend(descriptors)
        *lines, self._buffer = (self._buffer + data).split(b"\n")
        if not data or len(self._buffer) > MAX_LINE_BYTES:
            raise ConnectionError("the connection ended")
        return [self._decode(line) for line in lines]

    def close(self) -> None:
        self.socket.close()
        for descriptor in [*self._descriptors, *self._to_close]:
            os.close(descriptor)
        for queue in (self._descriptors, self._to_close, self._unsent):
            queue.clear()

    def _decode(self, line: bytes) -> Message:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            raise ConnectionError("malformed message")
        if "fd" in message:
            # The kernel drops a descriptor that the receiver has no room for.
            message["fd"] = self._descriptors.popleft() if self._descriptors else None
        return message
