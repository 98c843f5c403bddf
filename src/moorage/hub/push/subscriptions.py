"""Keeps the devices' push subscriptions, and sends them each notice that nobody is there to see."""

from collections import Counter
from urllib.parse import urlsplit

from moorage.hub.agents.inbox import NoticeInbox
from moorage.hub.push.messages import push_message
from moorage.hub.storage.collections import Collection, Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.presence import Presences
from moorage.protocol.access import Device
from moorage.protocol.attention import Notice
from moorage.protocol.errors import MoorageError
from moorage.protocol.labels import label_of_halves
from moorage.protocol.push import (
    PUSH_DEVICES,
    GetPushKey,
    PushDevice,
    SubscribePush,
    UnsubscribePush,
)
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# Beyond this many on their way to one device, a notice is left to the inbox.
MAX_UNSENT = 20


class PushSubscriptions:
    def __init__(
        self,
        collections: Collections,
        devices: Collection[Device],
        terminals: TerminalCatalog,
        presences: Presences,
        inbox: NoticeInbox,
        tasks: Tasks,
    ) -> None:
        self._devices = devices
        self._terminals = terminals
        self._presences = presences
        self._tasks = tasks
        self._keys = collections.private("push-keys", list[str])
        self._subscriptions = collections.private("push-subscriptions", SubscribePush)
        self._published = collections.live(PUSH_DEVICES)
        self._unsent = Counter[str]()
        for device, subscription in self._subscriptions.items():
            self._published.put(device, PushDevice(hide_text=subscription.hide_text))
        devices.changed.connect(self._on_device_changed)
        inbox.alerted.connect(self._on_notice)

    def register(self, router: Router) -> None:
        router.add(GetPushKey, self._serve_key)
        router.add(SubscribePush, self._serve_subscribe)
        router.add(UnsubscribePush, self._serve_unsubscribe)

    def _own_keys(self) -> list[str]:
        from moorage.hub.push import delivery

        if "vapid" not in self._keys:
            self._keys.put("vapid", delivery.new_keys())
        return self._keys["vapid"]

    async def _serve_key(self, _call: GetPushKey, _: Channel) -> str:
        return self._own_keys()[-1]

    async def _serve_subscribe(self, call: SubscribePush, _: Channel) -> None:
        from moorage.hub.push import delivery

        if call.device not in self._devices:
            raise MoorageError("not_found", "that device is not signed in")
        delivery.encrypt(self._own_keys(), call, b"")  # This checks the address and the keys.
        address = urlsplit(call.endpoint)
        if address.scheme != "https" and address.hostname != "127.0.0.1":
            raise MoorageError("invalid", "a push service on another machine must use https")
        self._subscriptions.put(call.device, call)
        self._published.put(call.device, PushDevice(hide_text=call.hide_text))

    async def _serve_unsubscribe(self, call: UnsubscribePush, _: Channel) -> None:
        self._drop(call.device)

    def _on_device_changed(self, device: str, _: Device | None, new: Device | None) -> None:
        if new is None:
            self._drop(device)

    def _drop(self, device: str) -> None:
        self._subscriptions.drop(device)
        self._published.drop(device)

    def _on_notice(self, notice: Notice) -> None:
        if self._presences.user_is_here:
            return
        for device, subscription in self._subscriptions.items():
            if self._unsent[device] < MAX_UNSENT:
                halves = self._terminals.halves(notice.terminal)
                # A push service may store a message, so it gets no text of an ephemeral terminal.
                hide = subscription.hide_text or halves.authored.lifetime == "ephemeral"
                message = push_message(notice, label_of_halves(halves), hide_text=hide)
                self._unsent[device] += 1
                self._tasks.start(self._send(subscription, message))

    async def _send(self, to: SubscribePush, message: bytes) -> None:
        from moorage.hub.push import delivery

        failure = None
        try:
            await delivery.send(self._own_keys(), to, message)
        except MoorageError as error:
            failure = error
        finally:
            self._unsent -= Counter([to.device])
        if self._subscriptions.get(to.device) != to:
            return
        if failure and failure.code == "not_found":
            self._drop(to.device)
        else:
            error_text = failure.message if failure else None
            self._published.put(to.device, PushDevice(hide_text=to.hide_text, error=error_text))
