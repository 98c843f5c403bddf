"""Calls about Moorage itself: its status, its web server and stopping it."""

from msgspec import Struct

from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.hosts import HostState


class HubStatus(Struct, frozen=True, kw_only=True):
    version: str
    url: str | None
    hosts: list[HostState]
    warnings: list[str]


WARNINGS = CollectionSpec("warnings", list[str])
"""The hub's own warnings, under the key `hub`. Those of a host are in its `HostState`."""


class GetStatus(Call[HubStatus], tag="status"):
    """Report the hub's version, its URL, its hosts and its warnings."""


class GetSettingsWarnings(Call[list[str]], tag="settings.warnings"):
    """What is wrong with the settings file, as lines for the user."""


class SignIn(Struct, frozen=True):
    url: str


class OpenWeb(Call[SignIn], tag="web.open"):
    """Serve the web app, and return a sign-in URL that works once. Port 0 picks a free one."""

    port: int | None = None


class PrepareStop(Call[None], tag="prepare_stop"):
    """End this machine's ephemeral terminals, and with `all` put its durable ones to sleep.

    If that ends the caller too, because it ran in one of them, the hub completes the stop itself.
    """

    all: bool = False
