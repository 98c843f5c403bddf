"""Remembers how far the user has read each review: its viewed files, and the tree last seen."""

import hashlib
import time
from typing import Any

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLinks
from moorage.hub.storage.collections import Collections
from moorage.protocol.checkouts import DropStores, PinTrees
from moorage.protocol.reading import READING, MarkLooked, MarkViewed, ReadingProgress
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# Every page watches these records. Beyond either bound, the reviews read longest ago go.
MAX_REVIEWS = 200
MAX_MARKS = 10_000


class ReadingRecords:
    def __init__(self, collections: Collections, hosts: HostLinks, tasks: Tasks) -> None:
        self._hosts = hosts
        self._tasks = tasks
        self._records = collections.stored(READING)

    def register(self, router: Router) -> None:
        router.add(MarkViewed, self._serve_viewed)
        # A page makes this call as it closes.
        router.add(MarkLooked, lambda call, _: self._tasks.finish(self._mark_looked(call)))

    async def _serve_viewed(self, call: MarkViewed, _: Channel) -> None:
        old = self._records.get(call.review)
        marks = [mark for mark in (old.viewed.items() if old else ()) if mark[0] != call.file]
        if call.fingerprint is not None:
            marks.append((call.file, call.fingerprint))
        self._update(call.review, call.location, viewed=dict(marks[-MAX_MARKS:]))

    async def _mark_looked(self, call: MarkLooked) -> None:
        old = self._records.get(call.review)
        if old is None or old.last_tree != call.comparison.after:
            pin = PinTrees(_pin_name(call.review), call.comparison)
            await self._hosts.link(call.location).call(pin)
            self._update(call.review, call.location, last_tree=call.comparison.after)

    def _update(self, review: str, location: str, **fields: Any) -> None:
        old = self._records.get(review, ReadingProgress(location=location))
        self._records.put(review, replace(old, updated_at=time.time(), **fields))
        for key in beyond_bounds(dict(self._records)):
            if link := self._hosts.links.get(self._records[key].location):
                self._tasks.start(link.call(DropStores((_pin_name(key),))))
            self._records.drop(key)


def beyond_bounds(records: dict[str, ReadingProgress]) -> list[str]:
    newest_first = sorted(records, key=lambda key: -records[key].updated_at)
    marks = 0
    for count, key in enumerate(newest_first):
        marks += len(records[key].viewed)
        if count >= MAX_REVIEWS or marks > MAX_MARKS:
            return newest_first[count:]
    return []


def _pin_name(review: str) -> str:
    return f"looked-{hashlib.sha256(review.encode()).hexdigest()[:24]}"
