"""Who may reach the web app: where it listens, and the tokens of signed-in devices."""

import re
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.settings import Section
from moorage.protocol.system import SignIn

_LISTEN = r"(?:\[(?P<v6>[0-9a-fA-F:]+)\]|(?P<name>[\w.-]+)):(?P<port>[0-9]{1,5})"
_ORIGIN = r"https?://(\[[0-9a-f:]+\]|[a-z0-9._-]+)(:[0-9]{1,5})?"


class WebSettings(Section, frozen=True):
    """Reaching the app from another device. With none of these, only this machine can."""

    name: ClassVar[str] = "web"

    origin: Annotated[
        str,
        Meta(description="The address at which other devices open it: `https://box.example.com`."),
    ] = ""
    listen: Annotated[
        str,
        Meta(description="Also listen here, such as `0.0.0.0:7718`. It needs TLS or an `origin`."),
    ] = ""
    certificate: Annotated[
        str, Meta(description="A PEM file with the TLS certificate chain for `listen`.")
    ] = ""
    key: Annotated[
        str, Meta(description="A PEM file with its private key, unless the first has it.")
    ] = ""

    def __post_init__(self) -> None:
        if self.origin and not re.fullmatch(_ORIGIN, self.origin.lower().removesuffix("/")):
            raise ValueError("origin is a scheme and a host, such as https://box.example.com")
        found = re.fullmatch(_LISTEN, self.listen)
        if self.listen and not (found and 0 < int(found["port"]) <= 0xFFFF):
            raise ValueError("listen is an address and a port, such as 0.0.0.0:7718")
        if self.listen and not (self.certificate or self.origin):
            raise ValueError("listen needs a certificate, or the origin of a proxy that has one")

    @property
    def address(self) -> tuple[str, int] | None:
        found = re.fullmatch(_LISTEN, self.listen)
        return (found["v6"] or found["name"], int(found["port"])) if found else None


class Device(Struct, frozen=True, kw_only=True):
    """A token, as far as it can be shown."""

    id: str
    name: str  # A browser's User-Agent, or what a script's token was called.
    created_at: float


DEVICES = CollectionSpec("devices", Device)


class Pair(Call[SignIn], tag="web.pair"):
    """A sign-in URL that works once, at the address that other devices can reach."""


class NewToken(Call[str], tag="tokens.new"):
    """A token for the HTTP API. It is shown this once."""

    name: str


class RevokeTokens(Call[int], tag="tokens.revoke"):
    """Sign out the device whose id starts so, or with null every one. Returns how many."""

    id: str | None
