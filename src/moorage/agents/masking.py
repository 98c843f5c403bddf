"""Finds the secrets in a command line, so that it can be stored and shown without them. Pure."""

import re
from collections.abc import Mapping, Sequence

from moorage.protocol.profile_schema import Strings

MASK = "[secret]"
# A shorter value of a secret variable, such as `1`, would match ordinary arguments.
MIN_SECRET_CHARS = 8

_SECRET_WORD = r"(?:key|token|secret|password|passwd|credentials?|authorization|headers?)"
_SECRET_NAME = re.compile(rf"(?i){_SECRET_WORD}$")
_HOLDS_SECRET = re.compile(
    rf"""(?ix)
    {_SECRET_WORD} \\?["']? \s*= | {_SECRET_WORD} \\?["'] \s*:  # In a setting, JSON or a URL.
    | \b(?:authorization|x-[\w-]{{0,40}}(?:key|token)) : | \bbearer \s+ \S{{8}}
    | :// [^/\s@]+ @  # A URL with a user or a password.
    | \b(?:sk-|gh[pousr]_|xox[abp]-|AIza) [\w-]{{16}}
    """
)
_ASSIGNMENT = re.compile(r"[\w.-]+=")


def masked(argv: Sequence[str], env: Mapping[str, str]) -> Strings:
    """`argv` with `MASK` for each value that holds a secret, such as one of the keys in `env`."""
    secrets = [
        value
        for name, value in env.items()
        if _SECRET_NAME.search(name) and len(value) >= MIN_SECRET_CHARS
    ]
    words = []
    for before, word in zip(("", *argv), argv, strict=False):
        after_secret_flag = before.startswith("--") and _SECRET_NAME.search(before)
        if after_secret_flag and "=" not in before and not word.startswith("-"):
            words.append(MASK)
        elif _HOLDS_SECRET.search(word) or any(secret in word for secret in secrets):
            name = _ASSIGNMENT.match(word)
            keeps_name = name and not any(secret in name[0] for secret in secrets)
            words.append(name[0] + MASK if name and keeps_name else MASK)
        else:
            words.append(word)
    return tuple(words)


def is_masked(word: str) -> bool:
    return word.endswith(MASK)
