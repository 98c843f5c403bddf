"""Which fields of a record may be written to disk when its terminal is ephemeral.

An ephemeral terminal promises that neither its output nor its prompt reaches the disk. So a field
is left out unless its declaration is wrapped in `AlwaysStored`, and every other field needs a
default.
"""

import functools
from typing import Annotated, TypeVar, get_type_hints

from msgspec import Struct

T = TypeVar("T")
R = TypeVar("R", bound=Struct)

_MARKER = "always stored"

AlwaysStored = Annotated[T, _MARKER]


def redacted(record: R) -> R:
    """A copy with only the `AlwaysStored` fields. The others go back to their defaults."""
    kind: type = type(record)
    return type(record)(**{name: getattr(record, name) for name in _always_stored(kind)})


@functools.cache
def _always_stored(record: type) -> tuple[str, ...]:
    hints = get_type_hints(record, include_extras=True)
    return tuple(name for name in hints if _MARKER in getattr(hints[name], "__metadata__", ()))
