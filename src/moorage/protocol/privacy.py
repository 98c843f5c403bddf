"""Which fields of a record may be written to disk when its terminal is ephemeral.

An ephemeral terminal promises that neither its output nor its prompt reaches the disk. So a field
is left out unless its declaration is wrapped in `AlwaysStored`.
"""

import functools
from typing import Annotated, TypeVar, get_type_hints

from msgspec import Struct

T = TypeVar("T")
R = TypeVar("R", bound=Struct)

_MARKER = "always stored"

AlwaysStored = Annotated[T, _MARKER]


def redacted(record: R, **placeholders: object) -> R:
    """Copy only the `AlwaysStored` fields. The others get a placeholder or their default."""
    kind: type = type(record)
    kept = {name: getattr(record, name) for name in _always_stored(kind)}
    return type(record)(**kept, **placeholders)


@functools.cache
def _always_stored(record: type) -> tuple[str, ...]:
    hints = get_type_hints(record, include_extras=True)
    return tuple(name for name in hints if _MARKER in getattr(hints[name], "__metadata__", ()))
