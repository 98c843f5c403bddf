"""Decodes what programs report in their output: titles, folders, prompts, progress and the like."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from moorage.screen.effects import (
    Cwd,
    Effect,
    Notification,
    PrintedLink,
    ProgressReport,
    PromptMark,
    Reply,
    StatusReport,
    Title,
)

MAX_TITLE_CHARS = 1024
MAX_TEXT_CHARS = 16 * 1024
MAX_PUSHED_TITLES = 10
MAX_UNFINISHED_NOTIFICATIONS = 8
MAX_STATUS_FIELDS = 32

_PROGRESS_STATES = ("remove", "set", "error", "indeterminate", "pause")
_PROGRESS = re.compile(r"4;([0-4])(?:;([0-9]{0,9}))?;?")
# OSC 9 is a notification unless it is one of ConEmu's commands, which start with 1 to 12.
_CONEMU_COMMAND = re.compile(r"(?:[1-9]|1[0-2]);|(?:5|10|12)\Z")
_FOLDER_URL = re.compile(r"(file|kitty-shell-cwd)://([^/]*)(/.*)")
_EXIT_CODE = re.compile(r"-?[0-9]{1,9}")
_VSCODE_ESCAPE = re.compile(rb"\\(?:\\|x([0-9a-fA-F]{2}))")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NAME = rb"[\w.~-]{1,100}"
# A byte must follow the number. Otherwise the next read might bring more digits.
_PULL_REQUEST = re.compile(
    rb"https://[\w.:-]{1,100}(?:/%b){2,8}/(?:pull|pulls|pull-requests|merge_requests)"
    rb"/[0-9]{1,9}(?=[^0-9])" % _NAME
)
# A cheap first check, since all output is searched.
_PULL_REQUEST_HINT = re.compile(rb"/(?:pull|merge_requests)")
_MAX_URL_BYTES = 256


@dataclass(slots=True)
class ReportDecoder:
    """Holds what must be remembered between reports. Its field names are in the stored format."""

    title: str = ""
    pushed_titles: list[str] = field(default_factory=list)
    # The command line that OSC 633 E announced, kept until the mark that starts its output.
    command: str | None = None
    # The title and body so far of each OSC 99 notification that comes in parts.
    notifications: dict[str, tuple[bytes, bytes]] = field(default_factory=dict)
    # The last bytes of output, which may hold the start of a pull request's URL.
    recent: bytes = b""
    # The URL of the open OSC 8 link. It has been reported, so the same URL as text is not.
    open_link: str = ""

    def read(self, command: str, text: str) -> Effect | None:
        """The effect of the OSC string `command;text`, if it has one."""
        match command:
            case "0" | "2":
                return self._set_title(_printable(text[:MAX_TITLE_CHARS]))
            case "7":
                return _folder(text[:MAX_TEXT_CHARS])
            case "9":
                return _progress_or_notification(text)
            case "99":
                return self._kitty_notification(text)
            case "133" | "633":
                return self._prompt_mark(command, text[:MAX_TEXT_CHARS])
            case "777" if text.startswith("notify;"):
                title, _, body = text.removeprefix("notify;").partition(";")
                return _notification(title, body)
            case "7501" if text == "?":
                return Reply(b"\x1b]7501;?\x1b\\")
            case "7501":
                return StatusReport(_key_values(text[:MAX_TEXT_CHARS]))
        return None

    def push_title(self) -> None:
        self.pushed_titles = [*self.pushed_titles, self.title][-MAX_PUSHED_TITLES:]

    def pop_title(self) -> Title | None:
        return self._set_title(self.pushed_titles.pop()) if self.pushed_titles else None

    def pull_requests(self, output: bytes) -> list[PrintedLink]:
        """The URLs of pull requests that end in this piece of output."""
        seen, output = len(self.recent), self.recent + output
        self.recent = output[-_MAX_URL_BYTES:]
        if not _PULL_REQUEST_HINT.search(output):
            return []
        found = (match for match in _PULL_REQUEST.finditer(output) if match.end() >= seen)
        urls = (match[0].decode() for match in found if len(match[0]) <= _MAX_URL_BYTES)
        return [PrintedLink(url) for url in urls if url != self.open_link]

    def _set_title(self, title: str) -> Title | None:
        changed, self.title = title != self.title, title
        return Title(title) if changed else None

    def _prompt_mark(self, command: str, text: str) -> Effect | None:
        """Decode shell integration: OSC 133, or OSC 633, which is VS Code's extension of it."""
        kind, *options = text.split(";")
        first = options[0] if options else ""
        if command == "633" and kind == "E":
            self.command = _vscode_unescape(first)
        elif command == "633" and kind == "P" and first.startswith("Cwd=/"):
            return Cwd(_vscode_unescape(text.removeprefix("P;Cwd=")), "")
        elif kind == "C":
            line, self.command = self.command, None
            for option in options:
                if option.startswith("cmdline_url="):
                    line = unquote(option.removeprefix("cmdline_url="))
            return PromptMark("output", None, line)
        elif kind == "D":
            return PromptMark("done", int(first) if _EXIT_CODE.fullmatch(first) else None)
        elif kind == "B":
            return PromptMark("input", begun=first == "begun")
        elif kind == "A":
            return PromptMark("prompt")
        return None

    def _kitty_notification(self, text: str) -> Notification | None:
        """Decode OSC 99. Its options: `i` id, `p` part, `e=1` base64, `d=0` more parts follow."""
        header, _, payload = text.partition(";")
        options = _key_values(header[:MAX_TITLE_CHARS])
        part = options.get("p", "title")
        if part in ("?", "close", "alive"):
            return None
        data = _base64(payload) if options.get("e") == "1" else payload.encode()
        name = options.get("i", "")
        title, body = self.notifications.pop(name, (b"", b""))
        if part == "title":
            title = (title + data)[:MAX_TEXT_CHARS]
        elif part == "body":
            body = (body + data)[:MAX_TEXT_CHARS]
        if options.get("d") != "0":
            return _notification(title.decode(errors="replace"), body.decode(errors="replace"))
        if len(self.notifications) >= MAX_UNFINISHED_NOTIFICATIONS:
            del self.notifications[next(iter(self.notifications))]
        self.notifications[name] = (title, body)
        return None


def _printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def _key_values(text: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in text.split(":")[:MAX_STATUS_FIELDS])
    return {key: value for key, equals, value in pairs if equals}


def _base64(text: str) -> bytes:
    try:
        return base64.b64decode(text + "==")
    except ValueError:
        return b""


def _vscode_unescape(text: str) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 16)]) if escape[1] else b"\\"

    return _VSCODE_ESCAPE.sub(byte, text.encode()).decode(errors="replace")


def _folder(url: str) -> Cwd | None:
    if not (match := _FOLDER_URL.fullmatch(url)):
        return None
    scheme, host, path = match.groups()
    path = unquote(path) if scheme == "file" else path
    return None if "\0" in path else Cwd(path, host)


def _notification(title: str, body: str) -> Notification | None:
    title, body = _printable(title[:MAX_TITLE_CHARS]), _printable(body[:MAX_TEXT_CHARS])
    return Notification(title, body) if title or body else None


def _progress_or_notification(text: str) -> Effect | None:
    if match := _PROGRESS.fullmatch(text):
        state = _PROGRESS_STATES[int(match[1])]
        has_percent = match[2] and state not in ("remove", "indeterminate")
        return ProgressReport(state, min(100, int(match[2])) if has_percent else None)
    return None if _CONEMU_COMMAND.match(text) else _notification("", text)
