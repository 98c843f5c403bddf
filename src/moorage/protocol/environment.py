"""The environment of what Moorage starts: its settings, and the variables of a login session."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from msgspec import Meta

from moorage.protocol.calls import Call, Route
from moorage.protocol.settings import Section

# Lists further variables, with spaces between them, that count as part of the login session.
PASS_VARIABLE = "MOORAGE_PASS_ENV"
# These lead to the services of one login, so they stop working when it ends.
SERVICE_VARIABLES = frozenset({
    "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "GNOME_KEYRING_CONTROL", "GPG_AGENT_INFO",
    "HYPRLAND_INSTANCE_SIGNATURE", "I3SOCK", "KRB5CCNAME", "PULSE_SERVER", "SECURITYSESSIONID",
    "SSH_AGENT_PID", "SSH_AUTH_SOCK", "SSH_CLIENT", "SSH_CONNECTION", "SWAYSOCK",
    "WAYLAND_DISPLAY", "WSL_INTEROP", "XAUTHORITY", "XDG_RUNTIME_DIR",
})  # fmt: skip
# The system sets these before any start-up file runs.
_ACCOUNT_VARIABLES = frozenset({
    "DESKTOP_SESSION", "HOME", "LANG", "LANGUAGE", "LOCALE_ARCHIVE", "LOGNAME", "SHELL", "TMPDIR",
    "TZ", "USER", "WSLENV", "WSL_DISTRO_NAME", "ZDOTDIR", "__CF_USER_TEXT_ENCODING",
})  # fmt: skip


def session_variables(env: Mapping[str, str]) -> dict[str, str]:
    """The part of `env` that a new terminal of the same login has before its shell starts."""
    names = {*SERVICE_VARIABLES, *_ACCOUNT_VARIABLES, *env.get(PASS_VARIABLE, "").split()}
    return {
        name: value
        for name, value in env.items()
        if name in names or name.startswith(("LC_", "XDG_"))
    }


class EnvironmentSettings(Section, frozen=True):
    """How Moorage reads the environment of your login shell."""

    name: ClassVar[str] = "environment"
    sent_to_remote_hosts: ClassVar[bool] = True
    refresh_seconds: Annotated[
        float,
        Meta(
            ge=0,
            description="A start reads it again if it is older than this. "
            "A change to a start-up file is noticed at once.",
        ),
    ] = 30
    timeout_seconds: Annotated[
        float, Meta(ge=0.5, le=60, description="How long your shell's start-up files may take.")
    ] = 8


class SetLoginSession(Call[None], tag="environment.session"):
    """Give later starts these `session_variables`, in place of those of an earlier login."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    variables: dict[str, str]


class GetEnvironment(Call[dict[str, str]], tag="environment.get"):
    """The environment of a new login shell, for the programs that the hub starts."""

    route: ClassVar[Route] = Route.HOST
