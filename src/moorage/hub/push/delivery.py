"""Encrypts a message and posts it to a push service. Its libraries are slow to import."""

import asyncio

import aiohttp
from webpush import WebPush
from webpush.types import WebPushSubscription
from webpush.vapid import VAPID

from moorage.protocol.errors import MoorageError
from moorage.protocol.push import SubscribePush

# How long the service keeps a message for a device that is offline.
KEEP_SECONDS = 3600
REQUEST_SECONDS = 15
# The pauses before further tries, after a failure that may pass.
RETRY_SECONDS = (2, 20)
# VAPID requires a contact for the service's operators, and an instance has none.
_CONTACT = "moorage@example.com"


def new_keys() -> list[str]:
    """The private key, the public key, and the public key as browsers take it."""
    private, public, for_browsers = VAPID.generate_keys()
    return [private.decode(), public.decode(), for_browsers]


def encrypt(keys: list[str], to: SubscribePush, message: bytes) -> tuple[dict[str, str], bytes]:
    """The headers and the body of the request."""
    sender = WebPush(keys[0].encode(), keys[1].encode(), _CONTACT, ttl=KEEP_SECONDS)
    fields = {"endpoint": to.endpoint, "keys": {"p256dh": to.p256dh, "auth": to.auth}}
    try:
        sealed = sender.get(message, WebPushSubscription.model_validate(fields))
    except ValueError:
        raise MoorageError("invalid", "that is not a valid push subscription") from None
    headers = {name: str(value) for name, value in sealed.headers.items()}
    return headers | {"urgency": "high"}, sealed.encrypted


async def send(keys: list[str], to: SubscribePush, message: bytes) -> None:
    """Raises `not_found` if the subscription has expired."""
    for pause in RETRY_SECONDS:
        try:
            return await _post(to.endpoint, *encrypt(keys, to, message))
        except MoorageError as error:
            if error.code != "unreachable":
                raise
        await asyncio.sleep(pause)
    return await _post(to.endpoint, *encrypt(keys, to, message))


async def _post(endpoint: str, headers: dict[str, str], body: bytes) -> None:
    timeout = aiohttp.ClientTimeout(REQUEST_SECONDS)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            session.post(endpoint, headers=headers, data=body, allow_redirects=False) as response,
        ):
            status = response.status
    except (aiohttp.ClientError, TimeoutError):
        raise MoorageError("unreachable", "the push service cannot be reached") from None
    if status in (404, 410):
        raise MoorageError("not_found", "the subscription has expired")
    if status >= 300:
        may_pass = status == 429 or status >= 500
        raise MoorageError(
            "unreachable" if may_pass else "failed", f"the push service said {status}"
        )
