"""Reads the configuration files that a repository supplies, which may be of any size or kind."""

import stat
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.protocol.errors import MoorageError

MAX_SMALL_FILE_BYTES = 256 << 10


def read_small_file(path: Path) -> bytes | None:
    """The file's bytes, or None if it is missing. Raises if it is large or not a regular file."""
    try:
        if not stat.S_ISREG((found := path.stat()).st_mode):
            raise MoorageError("invalid", f"{shown_name(path)} is not a file")
        if found.st_size > MAX_SMALL_FILE_BYTES:
            raise MoorageError(
                "limit", f"{shown_name(path)} is over {MAX_SMALL_FILE_BYTES:,} bytes"
            )
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise MoorageError("failed", f"cannot read {shown_name(path)}: {error.strerror}") from None
