"""Operations on Moorage as a whole: status, events, notices, hosts, devices and settings."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from moorage.client.here import TerminalRef, terminal_ref
from moorage.client.steps import Steps, StreamStep, ask, first, operation, streaming
from moorage.protocol.access import DEVICES, Device
from moorage.protocol.attention import ListNotices, MarkRead, Notice
from moorage.protocol.collections import CollectionSpec, Watch
from moorage.protocol.facts import Events, Fact
from moorage.protocol.remote import AddHost, ConnectStep, HostSettings, RemoveHost
from moorage.protocol.settings import SETTINGS, SetSetting, SettingsState
from moorage.protocol.system import GetStatus, HubStatus

T = TypeVar("T")


def records_of(spec: CollectionSpec[T]) -> Steps[dict[str, T]]:
    """The current records of a collection, by key."""
    snapshot = yield from first(Watch([spec.name]))
    return {key: msgspec.json.decode(raw, type=spec.record) for key, raw in snapshot.put.items()}


class SystemOperations:
    @operation
    def status(self) -> Steps[HubStatus]:
        """The hub's version, hosts and warnings."""
        return (yield from ask(GetStatus()))

    @streaming
    def events(self, *, since: int = 0, follow: bool = False) -> StreamStep[Fact]:
        """The facts numbered above `since`. With `follow`, new ones too, even across restarts."""
        return StreamStep(Events(since, follow), resume=lambda last: Events(last.seq, follow))

    @operation
    def inbox(self) -> Steps[list[Notice]]:
        """The notices that need the user's attention, oldest first."""
        return (yield from ask(ListNotices()))

    @operation
    def mark_read(self, terminal: TerminalRef | None = None) -> Steps[None]:
        """Mark one terminal's notices as read, or all."""
        yield from ask(MarkRead(None if terminal is None else terminal_ref(terminal)))

    @streaming
    def add_host(self, name: str, settings: HostSettings | None = None) -> StreamStep[ConnectStep]:
        """Connect to a machine and install Moorage there. It is added when the stream ends."""
        return StreamStep(AddHost(name, settings or HostSettings()))

    @operation
    def remove_host(self, name: str, *, close: bool = False) -> Steps[int]:
        """Forget a machine. Returns how many programs are left running there."""
        return (yield from ask(RemoveHost(name, close)))

    @operation
    def devices(self) -> Steps[list[Device]]:
        """The browsers and scripts that hold a token, oldest first."""
        return sorted((yield from records_of(DEVICES)).values(), key=lambda d: d.created_at)

    @operation
    def settings(self) -> Steps[SettingsState]:
        """The settings in force, and the file that they come from."""
        return (yield from records_of(SETTINGS))["current"]

    @operation
    def set_setting(self, key: str | Iterable[str], value: Any) -> Steps[None]:
        """Write one value, such as `terminal.shell`, into the file. None means the default."""
        yield from ask(SetSetting(tuple(key.split(".") if isinstance(key, str) else key), value))
