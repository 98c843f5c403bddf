"""The one error that crosses the wire."""

from typing import Literal

from msgspec import Struct

ErrorCode = Literal[
    "invalid",  # The request is wrong as it stands.
    "not_found",
    "ambiguous",
    "conflict",  # The request is fine, but not in the present state.
    "confirm",  # It would end live work or lose data; repeat it with the user's yes.
    "forbidden",
    "limit",
    "timeout",
    "unreachable",  # The process or machine that serves it is away.
    "version",
    "failed",
]


class Failure(Struct, frozen=True):
    code: ErrorCode
    message: str


class MoorageError(Exception):
    """A failure whose message is one line for the user: the cause, and what to do."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code: ErrorCode = code
        self.message = message
