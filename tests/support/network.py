"""A TCP relay on loopback that stands for a network: it can be slow, stall, or be cut."""

import contextlib
import queue
import socket
import threading
import time


class Network:
    """Connections to `port` reach `target`, each way after `delay` seconds."""

    def __init__(self, target):
        self.delay = 0.0
        self.bytes_received = 0
        self._target = target
        self._down = False
        self._flowing = threading.Event()
        self._flowing.set()
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        _start(self._accept)

    def cut(self):
        self._down = True
        while self._sockets:
            _hang_up(self._sockets.pop())

    def stall(self):
        self._flowing.clear()

    def restore(self):
        self._down = False
        self._flowing.set()

    def close(self):
        self.cut()
        self._flowing.set()
        _hang_up(self._listener)

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._listener.accept()[0]:
                if self._down:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [near, far]
                for source, sink in ((near, far), (far, near)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_flight = queue.Queue(1024)
                    _start(self._read, source, in_flight, source is far)
                    _start(self._write, in_flight, sink)

    def _read(self, source, in_flight, counted):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.bytes_received += len(data) * counted
                in_flight.put((time.monotonic() + self.delay, data))
        in_flight.put(None)

    def _write(self, in_flight, sink):
        for due, data in iter(in_flight.get, None):
            time.sleep(max(0, due - time.monotonic()))
            self._flowing.wait()
            with contextlib.suppress(OSError):
                sink.sendall(data)
        self._flowing.wait()
        _hang_up(sink)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
