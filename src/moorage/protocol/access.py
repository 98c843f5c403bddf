"""Access to the web app: the addresses that it listens on, and the tokens of signed-in devices."""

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
        Meta(
            description="The address at which other devices open the app: `https://box.example.com`."
        ),
    ] = ""
    listen: Annotated[
        str,
        Meta(description="Another address, such as `0.0.0.0:7718`. It needs TLS or an `origin`."),
    ] = ""
    certificate: Annotated[
        str, Meta(description="A PEM file with the TLS certificate chain for `listen`.")
    ] = ""
    key: Annotated[
        str, Meta(description="A PEM file with the private key, unless `certificate` has it.")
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
    """A browser or a script that holds a token. The token itself is not included."""

    id: str
    name: str  # A browser's User-Agent, or the name given to a script's token.
    created_at: float
    last_used_at: float | None = None  # To the minute. Null if the token has not been used.


DEVICES = CollectionSpec("devices", Device)


class Pair(Call[SignIn], tag="web.pair"):
    """Create a single-use sign-in URL at the address that other devices can reach."""


class NewToken(Call[str], tag="tokens.new"):
    """Create a token for the HTTP API. It cannot be shown again."""

    name: str


class RevokeTokens(Call[int], tag="tokens.revoke"):
    """Revoke the token whose id starts with `id`, or with null all of them. Returns how many."""

    id: str | None


class WaitForPairing(Call[bool], tag="web.wait_for_pairing"):
    """Return true once the code of this sign-in URL is used, or false once it has expired."""

    url: str


class GetTailscaleOrigin(Call[str | None], tag="web.tailscale_origin"):
    """The address that Tailscale Serve would give the app. Null if Tailscale is not installed."""


class ServeWithTailscale(Call[None], tag="web.serve_with_tailscale"):
    """Have Tailscale Serve offer the app to the user's tailnet, and set `web.origin` to match."""
