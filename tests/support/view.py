"""A view without a browser: it speaks the view stream into a screen model of its own."""

import socket

import msgspec

from moorage.protocol import PROTOCOL_VERSION, frames, views
from moorage.protocol.calls import Hello
from moorage.protocol.frames import Kind
from moorage.protocol.records import Size
from moorage.screen import Screen, Theme
from tests.support.instance import PATIENCE

THEME = Theme("#ffffff", "#000000", "#ffffff", ("#808080",) * 16)


class Peer:
    """Bare frames on one of an instance's sockets."""

    def __init__(self, instance, role="hub", greet=True):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self._buffer = bytearray()
        try:
            self.socket.connect(str(instance.home.socket(role)))
            if greet:
                self.send(Kind.CALL, 1, Hello(PROTOCOL_VERSION))
                assert self.receive().kind == Kind.RESULT
        except BaseException:
            self.socket.close()
            raise

    def send(self, kind, channel, payload):
        payload = payload if isinstance(payload, bytes) else msgspec.json.encode(payload)
        self.socket.sendall(frames.encode_frame(kind, channel, payload))

    def receive(self):
        while (frame := frames.take_frame(self._buffer)) is None:
            if not (data := self.socket.recv(1 << 18)):
                raise ConnectionResetError("the other side hung up")
            self._buffer += data
        return frame

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()


class View(Peer):
    """It reads only inside `until`. Give an earlier view as `resume` to go on where that was."""

    def __init__(self, instance, terminal, history=0, resume=None):
        super().__init__(instance)
        self.items = []
        self.received = 0
        self.screen, self.position = (resume.screen, resume.position) if resume else (None, None)
        self._snapshot_left = 0
        self.send(Kind.CALL, 2, views.View(terminal, history, self.position))
        self.until(lambda: self.items)

    @property
    def snapshots(self):
        return [item.reason for item in self.items if isinstance(item, views.Snapshot)]

    def note(self, note):
        self.send(Kind.ITEM, 2, note)

    def measure(self, cols, rows):
        self.note(views.ViewSize(Size(cols, rows)))

    def type(self, data):
        self.send(Kind.DATA, 2, data)

    def until(self, holds):
        while self._snapshot_left or not holds():
            self.step()

    def until_text(self, text):
        self.until(lambda: text in self.screen.text())

    def step(self):
        kind, _, payload = self.receive()
        if kind == Kind.ITEM:
            self._take_item(msgspec.json.decode(payload, type=views.ViewItem))
        elif kind == Kind.DATA:
            self._take_data(payload)
        elif kind != Kind.ACK:
            raise ConnectionResetError(f"the view ended: {payload}")

    def _take_item(self, item):
        self.items.append(item)
        if isinstance(item, views.Snapshot):
            if self.screen is not None:
                self.screen.close()
            self.screen = Screen(item.size.cols, item.size.rows, history=10_000, theme=THEME)
            self._snapshot_left, self._snapshot_position = item.length, item.position
            self.position = None if item.length else item.position
        elif isinstance(item, views.Resized):
            self.screen.resize(item.size.cols, item.size.rows)
            self._advance(1)

    def _take_data(self, data):
        self.screen.feed(data)
        self.received += len(data)
        if self._snapshot_left:
            self._snapshot_left -= len(data)
            self.position = None if self._snapshot_left else self._snapshot_position
        else:
            self._advance(len(data))
        self.send(Kind.ACK, 2, frames.ACK_COUNT.pack(len(data)))

    def _advance(self, count):
        self.position = views.Position(self.position.run, self.position.offset + count)
