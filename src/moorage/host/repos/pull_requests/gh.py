"""Runs the user's `gh`, and says in plain words why it failed."""

import re
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from moorage.host.programs import ProgramOutput, run_program
from moorage.protocol.errors import MoorageError

T = TypeVar("T")

GH_SECONDS = 60.0
MISSING = "Install gh to see pull requests here."
SIGNED_OUT = "Run `gh auth login` to see pull requests here."

_SIGNED_OUT_EXIT_CODE = 4
# With these, gh would colour its output even in a pipe.
_PLAIN_OUTPUT = {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0"}
# gh words a failed DNS lookup itself, and passes on Go's words for other network errors.
_OFFLINE = re.compile(rb"^error connecting to |dial tcp|TLS handshake timeout|connection reset")
_ADDRESS = re.compile(r"https?://([\w.:-]+)/([\w.-]+)/([\w.-]+)/pull/(\d+)")


class PullRequestAddress(NamedTuple):
    """Where a pull request lives. For a fork, that is not the repository that was pushed to."""

    host: str
    owner: str
    name: str
    number: int

    @classmethod
    def of(cls, url: str) -> "PullRequestAddress":
        if not (found := _ADDRESS.fullmatch(url)):
            raise MoorageError("failed", f"{url[:200]} is not the address of a pull request")
        return cls(found[1], found[2], found[3], int(found[4]))

    @property
    def repo(self) -> str:
        return f"{self.host}/{self.owner}/{self.name}"

    def api(self, path: str) -> tuple[str, ...]:
        """The arguments of gh for a path of its repository in the REST API."""
        return "api", f"--hostname={self.host}", f"repos/{self.owner}/{self.name}/{path}"


async def try_gh(root: str | Path, *args: str, stdin: bytes | None = None) -> ProgramOutput:
    argv = ["gh", *args]
    return await run_program(argv, root, stdin=stdin, env=_PLAIN_OUTPUT, timeout=GH_SECONDS)


async def run_gh(root: str | Path, *args: str, stdin: bytes | None = None) -> ProgramOutput:
    output = await try_gh(root, *args, stdin=stdin)
    if output.code:
        raise failure_of(output)
    return output


def decode_output(output: ProgramOutput, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(output.stdout, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MoorageError("failed", f"gh printed something unexpected: {error}") from None


def is_signed_out(output: ProgramOutput) -> bool:
    stderr = output.stderr.lower()
    asked = b"gh auth login" in stderr and b"known github host" not in stderr
    return output.code == _SIGNED_OUT_EXIT_CODE or asked or b"http 401" in stderr


def failure_of(output: ProgramOutput) -> MoorageError:
    if is_signed_out(output):
        return MoorageError("failed", "gh is not signed in; run `gh auth login`")
    if _OFFLINE.search(output.stderr):
        return MoorageError("failed", "GitHub cannot be reached; check the network")
    if b"known GitHub host" in output.stderr:
        return MoorageError("not_found", "the repository has no remote on GitHub")
    # The lines that follow suggest flags of gh, such as `--admin`, which Moorage does not have.
    cause = output._replace(stderr=output.stderr.partition(b"\nTo have the pull request")[0])
    return MoorageError("failed", f"gh failed: {cause.error_summary.removeprefix('X ')}")
