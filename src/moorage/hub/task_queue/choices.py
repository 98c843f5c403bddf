"""Remembers what the New task dialog was set to in each project, for every device."""

from moorage.hub.storage.collections import Collections
from moorage.protocol.tasks import TASK_CHOICES, RememberChoices
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_PROJECTS = 500


def register(router: Router, *, collections: Collections) -> None:
    remembered = collections.stored(TASK_CHOICES)

    async def remember(call: RememberChoices, _: Channel) -> None:
        if call.project not in remembered and len(remembered) >= MAX_PROJECTS:
            remembered.drop(next(iter(remembered)))
        remembered.put(call.project, call.choices)

    router.add(RememberChoices, remember)
