"""Counts of tokens, and the limits on them. Records of terminals, turns and usage hold these."""

from msgspec import Struct


class Tokens(Struct, frozen=True):
    input: int = 0  # All that the model read, from its cache or not.
    output: int = 0  # With its reasoning.
    cached: int = 0  # The part of `input` that was read from the cache.

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input, self.output + other.output, self.cached + other.cached
        )

    def __sub__(self, other: "Tokens") -> "Tokens":
        return self + Tokens(-other.input, -other.output, -other.cached)


class LimitWindow(Struct, frozen=True, kw_only=True):
    """How much of an account's allowance for a period is used, as its agent reports it."""

    minutes: int  # The length of the period: 300 for five hours, 10080 for a week.
    used_percent: float
    resets_at: float | None = None
