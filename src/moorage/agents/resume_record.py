"""The stored record of how to resume a terminal's agent, and the rule for when that is possible."""

from msgspec import Struct, field

from moorage.agents.identity import Fingerprint
from moorage.protocol.profile_schema import Profile, Strings


class AgentLaunch(Struct, frozen=True, kw_only=True):
    """How an agent was started, without the profile's additions. It never goes on disk."""

    argv: Strings
    env: dict[str, str]
    cwd: str
    runner: Strings = ()  # The words of a program that runs the agent, such as `timeout 900`.


class ResumeRecord(Struct, frozen=True, kw_only=True):
    """What the disk holds of an agent. The secrets in `argv` and `runner` are masked."""

    profile: str
    process: str = ""  # `RUN/PID` of the agent process that the record describes.
    argv: Strings  # The user's command, without the profile's additions.
    cwd: str | None = None  # The folder that the agent was last in.
    env: dict[str, str] = {}  # The variables that the profile's `keep_env` names.
    session: str | None = None
    began: bool = False  # The conversation has had a turn, so the agent has something to resume.
    # A glob that once matched the session's file. Until it is set, a missing file proves nothing.
    session_glob: str | None = field(default=None, name="stored")
    # False once the user has quit the agent and gone back to the shell that started it.
    resume_at_wake: bool = field(default=True, name="current")
    runner: Strings = ()
    start_cwd: str | None = None
    program_path: str | None = None  # Where the PATH led for the command's first word.
    # Programs that ran around the agent, such as a sandbox or a proxy, which a wake cannot start.
    companions: Strings = ()
    fingerprint: Fingerprint | None = None  # An earlier release took none.
    flags_unknown: bool = False  # It had renamed its process by the time that it was found.


def why_not_resumable(record: ResumeRecord, profile: Profile, *, file_gone: bool) -> str | None:
    """A message for the user, or None if the conversation can be resumed."""
    name = record.profile
    if not profile.resume_args:
        return f"the profile of {name} has no resume_args"
    # The turns of an untried agent may pass unseen.
    if not (record.began or profile.untried):
        return f"its conversation with {name} never began"
    if record.session is None and not profile.continue_args:
        return f"{name} never told the id of its conversation"
    return f"its conversation {record.session} is gone" if file_gone else None
