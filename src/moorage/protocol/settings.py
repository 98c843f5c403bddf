"""The schema of `config.toml`: one struct for each section, declared beside the related calls."""

import functools
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec
from msgspec import Meta, Struct

from moorage.protocol import import_submodules
from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.records import Lifetime

S = TypeVar("S", bound="Section")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """One table of `config.toml`.

    Every field needs a default and a description. The docs and the settings page are generated
    from them.
    """

    name: ClassVar[str]
    # True for `[name.KEY]` tables, of which there may be any number.
    keyed: ClassVar[bool] = False
    # True if hosts on other machines may see the section. Otherwise they use its defaults.
    sent_to_remote_hosts: ClassVar[bool] = False


@functools.cache
def all_sections() -> dict[str, type[Section]]:
    import_submodules("moorage.protocol")
    return {s.name: s for s in sorted(Section.__subclasses__(), key=lambda s: s.name)}


def section_type(section: type[Section]) -> Any:
    return dict[str, section] if section.keyed else section  # type: ignore[valid-type]


class Settings:
    """Checked settings. Raises `msgspec.ValidationError`, whose text ends with the key's path."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._sections = msgspec.convert(values, _schema())

    def section(self, section: type[S]) -> S:
        found: S = getattr(self._sections, section.name)
        return found

    def tables(self, section: type[S]) -> dict[str, S]:
        found: dict[str, S] = getattr(self._sections, section.name)
        return found

    def as_dict(self) -> dict[str, Any]:
        values: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self._sections))
        return values


@functools.cache
def _schema() -> type[Struct]:
    fields = [
        (name, section_type(s), msgspec.field(default_factory=dict if s.keyed else s))
        for name, s in all_sections().items()
    ]
    return msgspec.defstruct("Settings", fields, forbid_unknown_fields=True)


def settings_json_schema() -> dict[str, Any]:
    return msgspec.json.schema(_schema())


class SettingsState(Struct, frozen=True, kw_only=True):
    """The settings in force. `error` says why the current file was rejected."""

    values: dict[str, Any]
    path: str
    error: str | None = None


SETTINGS = CollectionSpec("settings", SettingsState)
"""One record, under the key `current`."""


class SetSetting(Call[None], tag="settings.set"):
    """Write one value into the file, keeping its comments. Null goes back to the default."""

    key: tuple[str, ...]
    value: Any = None


_HistoryLines = Annotated[int, Meta(ge=0, le=1_000_000)]


class TerminalSettings(Section, frozen=True):
    """New terminals, their history and their end."""

    name: ClassVar[str] = "terminal"
    sent_to_remote_hosts: ClassVar[bool] = True
    lifetime: Annotated[
        Lifetime,
        Meta(description="`durable` terminals are stored on disk; `ephemeral` ones never are."),
    ] = "durable"
    shell: Annotated[str, Meta(description="The shell to start. Empty means your login shell.")] = (
        ""
    )
    shell_history_lines: Annotated[
        _HistoryLines, Meta(description="Lines of history kept for a shell.")
    ] = 10_000
    command_history_lines: Annotated[
        _HistoryLines, Meta(description="Lines of history kept for a command, such as an agent.")
    ] = 10_000
    low_memory: Annotated[
        bool, Meta(description="Keep at most 1,000 lines of history, whatever is set above.")
    ] = False
    compact_after_seconds: Annotated[
        float,
        Meta(description="History that has not grown for this long is compacted. 0: never."),
    ] = 30
    view_window_bytes: Annotated[
        int,
        Meta(
            ge=16 << 10,
            le=8 << 20,
            description="Output that may be on its way to a view. "
            "A view that falls twice this far behind skips ahead to the current screen.",
        ),
    ] = 256 << 10
    flood_share: Annotated[
        float,
        Meta(
            ge=0.01,
            le=1,
            description="For a second after a key, the share of the host's time that goes to "
            "reading floods in other terminals. 1: they are not slowed.",
        ),
    ] = 0.25
    unwatched_batch_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=0.05,
            description="A terminal with no view that prints only a little is read this often, "
            "which saves CPU. 0: at once.",
        ),
    ] = 0.03
    close_grace_seconds: Annotated[
        float, Meta(ge=0, le=600, description="How long processes get to end before SIGKILL.")
    ] = 3
    reopen_hours: Annotated[
        float, Meta(ge=0, description="How long a closed durable terminal can be reopened.")
    ] = 24
    late_input_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=3600,
            description="Keys, pastes, answers and prompts that a stalled link holds up for longer "
            "than this are dropped. 0: never.",
        ),
    ] = 5
    history_max_bytes: Annotated[
        int,
        Meta(
            ge=0,
            description="The most that one terminal's history may take, compressed. "
            "Past this, its oldest lines are dropped.",
        ),
    ] = 256 << 20

    def history_lines(self, *, shell: bool) -> int:
        lines = self.shell_history_lines if shell else self.command_history_lines
        return min(lines, 1000) if self.low_memory else lines
