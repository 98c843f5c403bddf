"""zstd frames with checksums, which all stored screens and history are made of."""

import contextlib
from collections.abc import Iterator

import zstandard

# A frame that claims to be larger is streamed, which is slower, so that a damaged size field cannot
# ask for any amount of memory.
_TRUSTED_BYTES = 16 << 20


class Damaged(Exception):
    """Stored data is not what it should be."""


def compress(content: bytes) -> bytes:
    with _short_of_memory():
        return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(content)


def decompress(frame: bytes, reused: zstandard.ZstdDecompressor | None = None) -> bytes:
    """Give `reused` in a loop: a new decompressor adds a third to the time for a segment."""
    try:
        with _short_of_memory():
            decompressor = reused or zstandard.ZstdDecompressor()
            if 0 < zstandard.frame_content_size(frame) <= _TRUSTED_BYTES:
                return decompressor.decompress(frame)
            inflater = decompressor.decompressobj()
            content = inflater.decompress(frame)
    except zstandard.ZstdError as error:
        raise Damaged(str(error)) from None
    if not inflater.eof:
        raise Damaged("it is cut short")
    return content


@contextlib.contextmanager
def _short_of_memory() -> Iterator[None]:
    """zstd has one kind of error, and a lack of memory must not be taken for damage."""
    try:
        yield
    except zstandard.ZstdError as error:
        if "not enough memory" in str(error):
            raise MemoryError(str(error)) from None
        raise
