"""The environment and the shell that a terminal's program starts with."""

import contextlib
import glob
import os
import pwd
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from moorage import __version__

# These describe the terminal, multiplexer or shell from which Moorage happened to be started.
_STALE_NAMES = frozenset({
    "_", "COLORFGBG", "COLUMNS", "DESKTOP_STARTUP_ID", "INSIDE_EMACS", "INVOCATION_ID",
    "JOURNAL_STREAM", "GPG_TTY", "LC_TERMINAL", "LC_TERMINAL_VERSION", "LINES", "NOTIFY_SOCKET",
    "NVIM", "NVIM_LISTEN_ADDRESS", "OLDPWD", "SHLVL", "SSH_TTY", "STY", "TERMCAP",
    "TERMINAL_EMULATOR", "TERMINFO", "TMUX", "TMUX_PANE", "VIM_TERMINAL", "VTE_VERSION", "WINDOW",
    "WINDOWID", "XDG_ACTIVATION_TOKEN", "XTERM_VERSION", "ZELLIJ", "__CFBundleIdentifier",
})  # fmt: skip
_STALE_PREFIXES = (
    "ALACRITTY_", "GHOSTTY_", "GNOME_TERMINAL_", "ITERM_", "KITTY_", "KONSOLE_", "MOORAGE_",
    "TERM_", "TERMINATOR_", "TILIX_", "VSCODE_", "WARP_", "WEZTERM_", "WT_", "ZELLIJ_",
)  # fmt: skip

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
# A Linux login sets the variables in this file before it starts the shell.
_SYSTEM_VARIABLES = Path("/etc/environment")
_ASSIGNMENT = re.compile(r"""^(?:export )?(\w+)=(["']?)(.*)\2$""", re.MULTILINE)


def base_environment(session: Mapping[str, str]) -> dict[str, str]:
    """What the system gives a new login, before any start-up file has run."""
    env = {"PATH": _SYSTEM_PATH, "HOME": str(Path.home()), "SHELL": login_shell("", session)}
    with contextlib.suppress(KeyError):
        env["USER"] = env["LOGNAME"] = pwd.getpwuid(os.getuid()).pw_name
    with contextlib.suppress(OSError, ValueError):
        env |= {name: text for name, _, text in _ASSIGNMENT.findall(_SYSTEM_VARIABLES.read_text())}
    return clean_environment(env | dict(session))


def startup_files(env: Mapping[str, str]) -> list[str]:
    """The files that shells usually read at a login. They need not exist."""
    home = env["HOME"]
    fish = f"{env.get('XDG_CONFIG_HOME') or home + '/.config'}/fish"
    in_home = ("profile", "bash_profile", "bash_login", "bashrc", "zshenv", "tcshrc", "cshrc")
    in_zsh_folder = ("zshenv", "zprofile", "zshrc", "zlogin")
    return [
        *(str(_SYSTEM_VARIABLES), "/etc/profile", "/etc/profile.d", "/etc/paths.d"),
        *(f"{home}/.{name}" for name in in_home),
        *(f"{env.get('ZDOTDIR') or home}/.{name}" for name in in_zsh_folder),
        *(f"{fish}/config.fish", f"{fish}/fish_variables"),
        *glob.glob(f"{glob.escape(fish)}/conf.d/*.fish"),  # noqa: PTH207
    ]


def clean_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """Drop the variables of other terminals, ensure a UTF-8 locale, and name this terminal."""
    env = {
        name: value
        for name, value in inherited.items()
        if name not in _STALE_NAMES and not name.startswith(_STALE_PREFIXES)
    }
    if "VSCODE_GIT_ASKPASS_MAIN" in inherited:
        env.pop("GIT_ASKPASS", None)  # It only works with the variables dropped above.
    deciding = next((name for name in ("LC_ALL", "LC_CTYPE", "LANG") if env.get(name)), "LANG")
    if "utf8" not in env.get(deciding, "").lower().replace("-", ""):
        env[deciding] = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    env.setdefault("PATH", os.defpath)
    return env | {
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "TERM_PROGRAM": "Moorage",
        "TERM_PROGRAM_VERSION": __version__,
    }


def login_shell(setting: str, env: Mapping[str, str]) -> str:
    if chosen := setting or env.get("SHELL"):
        return chosen
    try:
        return pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    except KeyError:
        return "/bin/sh"
