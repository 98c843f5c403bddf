"""What makes a woken agent the same as before: its variables, and its account and provider files.

While the machine stays up, a wake gives an agent its whole environment back from memory. The disk
holds only salted digests, with which a wake after a reboot can tell what would differ.
"""

import contextlib
import hashlib
import re
import secrets
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct

from moorage.agents import paths
from moorage.agents.patterns import last_match
from moorage.protocol.environment import SERVICE_VARIABLES
from moorage.protocol.profile_schema import Profile

MAX_FILE_BYTES = 16 << 20
MAX_VARIABLES = 500

# These describe one login, shell or terminal. A wake takes them from the present one.
_OF_THE_SESSION = re.compile(
    r"_.*|(OLD)?PWD|SHLVL|COLUMNS|LINES|TERM|TERM_.*|COLORTERM|MOORAGE_.*|GPG_TTY|SSH_TTY"
    r"|XDG_SESSION_.*|STARSHIP_.*|" + "|".join(SERVICE_VARIABLES)
)
# Whatever the agent, a variable with such a name may choose a provider, an account or a proxy.
_CHOOSES_PROVIDER = re.compile(
    r"(?i)^HOME$|(^|_)(API_?KEY|AUTH_TOKEN|PROXY|BASE_?URL|API_(BASE|URL|HOST)|ENDPOINT)$"
)


class Fingerprint(Struct, frozen=True, kw_only=True):
    """All that the disk holds of an agent's environment. No value can be read from it."""

    salt: str
    variables: dict[str, str]  # A digest for each variable that may choose a provider.
    added: tuple[str, ...]  # The other variables that an alias, a script or an `export` gave it.
    files: dict[str, str]  # A digest for each of the profile's `identity_files`, by path.


def take_fingerprint(
    profile: Profile, env: Mapping[str, str], terminal_names: Collection[str]
) -> Fingerprint:
    """`terminal_names` are the variables that the terminal started with. This reads the disk."""
    salt = secrets.token_hex(16)
    variables = _variable_digests(profile, env, salt)
    added = env.keys() - {*terminal_names, *variables}
    return Fingerprint(
        salt=salt,
        variables=dict(sorted(variables.items())[:MAX_VARIABLES]),
        added=tuple(sorted(n for n in added if not _OF_THE_SESSION.fullmatch(n))[:MAX_VARIABLES]),
        files=_file_digests(profile, env, salt),
    )


def changed_variables(before: Fingerprint, profile: Profile, env: Mapping[str, str]) -> list[str]:
    """How `env` differs from the fingerprint, for the user. It gives names and never values."""
    now = _variable_digests(profile, env, before.salt)
    groups = {
        "no longer set": {*before.variables, *before.added} - env.keys(),
        "changed": {name for name, old in before.variables.items() if now.get(name, old) != old},
        "newly set": now.keys() - {*before.variables, *before.added},
    }
    return [
        f"{', '.join(sorted(names))} {'is' if len(names) == 1 else 'are'} {how}"
        for how, names in groups.items()
        if names
    ]


def changed_files(before: Fingerprint, profile: Profile, env: Mapping[str, str]) -> list[str]:
    """The files that now name another account or provider, for the user. This reads the disk."""
    now = _file_digests(profile, env, before.salt)
    return [
        f"the account or provider in {path} has changed"
        for path, old in before.files.items()
        if now.get(path, old) != old
    ]


def restored_environment(remembered: Mapping[str, str], live: Mapping[str, str]) -> dict[str, str]:
    """The agent's own variables, with those of the present session, such as `SSH_AUTH_SOCK`."""
    env = {name: value for name, value in remembered.items() if not _OF_THE_SESSION.fullmatch(name)}
    return env | {name: value for name, value in live.items() if _OF_THE_SESSION.fullmatch(name)}


def _variable_digests(profile: Profile, env: Mapping[str, str], salt: str) -> dict[str, str]:
    return {
        name: _digest(value, salt)
        for name, value in env.items()
        if (_CHOOSES_PROVIDER.search(name) or last_match(profile.identity_env, name))
        and not _OF_THE_SESSION.fullmatch(name)
    }


def _file_digests(profile: Profile, env: Mapping[str, str], salt: str) -> dict[str, str]:
    digests = {}
    for template, pattern in profile.identity_files.items():
        path, matches = Path(paths.expand(template, env)), set[str]()
        with contextlib.suppress(OSError, re.error):
            text = paths.read_start(path, MAX_FILE_BYTES)
            # An agent rewrites its files, so their order and spacing must not count.
            matches = {"".join(m[0].split()) for m in re.finditer(pattern, text, re.MULTILINE)}
        digests[str(path)] = _digest("\n".join(sorted(matches)), salt)
    return digests


def _digest(value: str, salt: str) -> str:
    return hashlib.sha256(f"{salt}{value}".encode(errors="replace")).hexdigest()[:16]
