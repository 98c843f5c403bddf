"""A file with one JSON record on each line, plain or compressed. Positions are byte offsets."""

import contextlib
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import zstandard

from moorage.agents.conversations.source import (
    MAX_RECORD_BYTES,
    Record,
    SourceError,
    Unreadable,
    decode_json,
    file_version,
)

BLOCK_BYTES = 64 << 10
# Each step back in a compressed file unpacks it from its start, so the steps are long.
COMPRESSED_BLOCK_BYTES = 16 << 20
MARK_BYTES = 256


class JsonLines:
    """A last line that is not yet whole JSON is taken to be half written, and is left out."""

    changing = 0

    def __init__(self, path: Path, _session: str = "") -> None:
        self.path = path
        self._compressed = path.suffix == ".zst"
        self._unpacked_size: tuple[object, int] = (None, 0)  # With the version that it is for.

    def version(self) -> object:
        return file_version(self.path)

    def mark(self, position: int) -> str:
        start = max(0, position - MARK_BYTES)
        return str(zlib.crc32(self._read(start, position - start)))

    def holds(self, word: bytes) -> bool:
        """True if the file has an ASCII word anywhere, in capitals or not."""
        word, tail = word.lower(), b""
        with self._opened(0) as file:
            while block := file.read(BLOCK_BYTES):
                if word in (text := tail + block.lower()):
                    return True
                tail = text[-len(word) :]
        return False

    def forward(self, start: int) -> Iterator[Record]:
        line = _Line()
        with self._opened(start) as file:
            while block := file.read(BLOCK_BYTES):
                *ended, rest = block.split(b"\n")
                for piece in ended:
                    line.add(piece)
                    yield from line.record(start, ended=True)
                    start, line = start + line.size + 1, _Line()
                line.add(rest)
        yield from line.record(start, ended=False)

    def backward(self, before: int | None) -> Iterator[Record]:
        offset = self._size() if before is None else self._line_end(before)
        step = COMPRESSED_BLOCK_BYTES if self._compressed else BLOCK_BYTES
        line, ended = _Line(backward=True), False
        while offset:
            start = max(0, offset - step)
            if len(block := self._read(start, offset - start)) < offset - start:
                raise SourceError("it was rewritten while it was being read")
            end = len(block)
            while (newline := block.rfind(b"\n", 0, end)) >= 0:
                line.add(block[newline + 1 : end])
                yield from line.record(start + newline + 1, ended=ended)
                line, ended, end = _Line(backward=True), True, newline
            line.add(block[:end])
            offset = start
        yield from line.record(0, ended=ended)

    def _line_end(self, before: int) -> int:
        """The end of the line that holds the last byte below `before`."""
        if before <= 0:
            return 0
        offset = min(before - 1, self._size())
        with self._opened(offset) as file:
            while block := file.read(BLOCK_BYTES):
                if (newline := block.find(b"\n")) >= 0:
                    return offset + newline + 1
                offset += len(block)
        return offset

    def _size(self) -> int:
        version = file_version(self.path)
        if not self._compressed:
            return version[1]
        if self._unpacked_size[0] != version:
            with self._opened(0) as file:
                size = sum(map(len, iter(lambda: file.read(BLOCK_BYTES), b"")))
            self._unpacked_size = version, size
        return self._unpacked_size[1]

    def _read(self, start: int, size: int) -> bytes:
        with self._opened(start) as file:
            return file.read(size)

    @contextlib.contextmanager
    def _opened(self, offset: int) -> Iterator[IO[bytes]]:
        # Without O_NONBLOCK, a FIFO in the file's place would hold the thread for ever.
        with open(self.path, "rb", opener=lambda p, f: os.open(p, f | os.O_NONBLOCK)) as file:
            if not self._compressed:
                file.seek(offset)
                yield file
                return
            try:
                unpacker = zstandard.ZstdDecompressor()
                with unpacker.stream_reader(file, read_across_frames=True) as unpacked:
                    unpacked.seek(offset)
                    yield unpacked
            except zstandard.ZstdError:
                raise SourceError("its compressed file is damaged") from None


class _Line:
    """Gathers one line from blocks. Of an oversized line it keeps only the size."""

    __slots__ = ("_backward", "_pieces", "size")

    def __init__(self, *, backward: bool = False) -> None:
        self.size = 0
        self._pieces: list[bytes] = []
        self._backward = backward

    def add(self, piece: bytes) -> None:
        self.size += len(piece)
        if self.size <= MAX_RECORD_BYTES:
            self._pieces.append(piece)

    def record(self, position: int, *, ended: bool) -> Iterator[Record]:
        """Its record, unless it is blank or half written."""
        if self.size > MAX_RECORD_BYTES:
            data: object = Unreadable("too large")
        else:
            text = b"".join(reversed(self._pieces) if self._backward else self._pieces)
            if not text or text.isspace():
                return
            data = decode_json(text)
        if ended or not isinstance(data, Unreadable):
            yield Record(position, position + self.size + ended, data)
