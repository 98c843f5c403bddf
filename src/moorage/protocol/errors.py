"""Errors, as raised in Python (`MoorageError`) and as sent on the wire (`Failure`).

Each has a `code` for the kind of failure, a `message` for the user, and sometimes a `cause`.
Programs match the code or the cause, never the message, whose wording may change.
"""

from typing import Final, Literal

from msgspec import Struct

ErrorCode = Literal[
    "invalid",  # The request is malformed, or a value in it is not allowed.
    "not_found",
    "ambiguous",  # A name or an id prefix matches more than one thing.
    "conflict",  # The request is valid, but not in the present state.
    "confirm",  # The request would end live work or lose data. Repeat it once the user agrees.
    "forbidden",
    "limit",
    "timeout",
    "unreachable",  # The process or machine that serves the call cannot be reached.
    "version",  # The two sides speak different versions of the protocol.
    "failed",
]

# The known causes. A cause is a plain string, not a `Literal`, so that a reader can decode one
# that a later release added.
CONNECTION_LOST: Final = "connection_lost"
"""The hub or a host went away during the call, as in a restart. The call may have taken effect."""
LATE_INPUT: Final = "late_input"
"""A call or input was held up on its way, and was dropped. It had no effect."""
FOLDER_MISSING: Final = "folder_missing"
"""A program was not started, because its working folder is gone or cannot be entered."""
WAKE_DIFFERS: Final = "wake_differs"
"""A woken agent might not be the same as before. The wake mode `anyway` resumes it regardless."""
NOT_RETRYING: Final = "not_retrying"
"""A host is unreachable, and Moorage will not try it again until the user asks."""


class Failure(Struct, frozen=True, omit_defaults=True):
    """The payload of an ERROR frame, and the body of an HTTP error."""

    code: ErrorCode
    message: str
    cause: str | None = None

    def to_error(self) -> "MoorageError":
        return MoorageError(self.code, self.message, cause=self.cause)


class MoorageError(Exception):
    """A failure whose message is one line for the user: what went wrong, and what to do."""

    def __init__(self, code: ErrorCode, message: str, *, cause: str | None = None) -> None:
        super().__init__(message)
        self.code: ErrorCode = code
        self.message = message
        self.cause = cause

    def to_failure(self) -> Failure:
        # A path that is not UTF-8 holds surrogates, which JSON cannot carry.
        return Failure(self.code, self.message.encode(errors="replace").decode(), self.cause)
