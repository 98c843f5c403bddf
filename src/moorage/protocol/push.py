"""Web Push: notices for signed-in devices whose page is closed. `device` is an id in `devices`."""

from typing import Annotated

from msgspec import Meta, Struct

from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec

_Key = Annotated[str, Meta(max_length=200)]


class GetPushKey(Call[str], tag="push.key"):
    """The application server key with which a browser subscribes."""


class SubscribePush(Call[None], tag="push.subscribe"):
    """Send a device's notices to this subscription, in place of any earlier one.

    With `hide_text`, a notice says only what kind it is.
    """

    device: str
    endpoint: Annotated[str, Meta(max_length=2000)]
    p256dh: _Key
    auth: _Key
    hide_text: bool = False


class UnsubscribePush(Call[None], tag="push.unsubscribe"):
    device: str


class PushDevice(Struct, frozen=True, kw_only=True):
    hide_text: bool
    error: str | None = None  # Why the last notice could not be sent.


PUSH_DEVICES = CollectionSpec("push_devices", PushDevice)
"""The devices that are subscribed, by their ids."""
