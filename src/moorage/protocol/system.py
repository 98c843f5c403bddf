"""Calls about Moorage itself: its health, its web server and its end."""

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
    """The hub's own account of its health."""


class SignIn(Struct, frozen=True):
    url: str


class OpenWeb(Call[SignIn], tag="web.open"):
    """Serve the web app, and return a sign-in URL that works once. Port 0 picks a free one."""

    port: int | None = None


class PrepareStop(Call[None], tag="prepare_stop"):
    """End this machine's ephemeral terminals; with `all`, put its durable ones to sleep too.

    If the caller has gone by then, the hub finishes the stop.
    """

    all: bool = False
