"""How terminals are arranged in tabs and splits.

A terminal that the layout does not place is shown in a tab of its own.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.errors import MoorageError

MAX_TABS = 10_000
MAX_PANES_IN_TAB = 64
MAX_FOLDED_GROUPS = 2_000

_Id = Annotated[str, Meta(min_length=1, max_length=64)]
_Share = Annotated[float, Meta(ge=0, le=1)]


class LayoutPane(Struct, frozen=True, tag_field="type", tag="pane"):
    terminal: _Id


class LayoutSplit(Struct, frozen=True, tag_field="type", tag="split"):
    """Two parts side by side (`row`) or stacked (`column`). `first` gets `share` of the space."""

    direction: Literal["row", "column"]
    share: _Share
    first: "LayoutPane | LayoutSplit"
    second: "LayoutPane | LayoutSplit"


class LayoutTab(Struct, frozen=True, kw_only=True):
    """A tab. Tabs are ordered by `rank`, and an unplaced terminal's rank is its `created_at`."""

    id: _Id
    rank: float
    root: LayoutPane | LayoutSplit
    zoomed: _Id | None = None


class LayoutFloat(Struct, frozen=True, kw_only=True):
    """The terminal that floats over every tab. Its box is in fractions of the main area."""

    terminal: _Id
    open: bool = True
    x: _Share
    y: _Share
    width: _Share
    height: _Share


class Layout(Struct, frozen=True, kw_only=True):
    """The whole arrangement.

    It may name closed terminals. Readers skip those, and one that is reopened returns to its place.
    """

    version: Literal[1] = 1
    revision: int = 0
    tabs: Annotated[tuple[LayoutTab, ...], Meta(max_length=MAX_TABS)] = ()
    floating: LayoutFloat | None = None
    # The keys of the sidebar's groups that are folded.
    folded: Annotated[tuple[str, ...], Meta(max_length=MAX_FOLDED_GROUPS)] = ()

    def check(self) -> "Layout":
        placed = [self.floating.terminal] if self.floating else []
        for tab in self.tabs:
            panes = list(_terminals_in(tab.root))
            if len(panes) > MAX_PANES_IN_TAB:
                raise MoorageError(
                    "limit", f"a tab holds at most {MAX_PANES_IN_TAB} panes; use another tab"
                )
            placed += panes
        if len(set(placed)) < len(placed):
            raise MoorageError("invalid", "the layout has a terminal in two places; give it one")
        if len({tab.id for tab in self.tabs}) < len(self.tabs):
            raise MoorageError("invalid", "two tabs have the same id; give each its own")
        return self


def _terminals_in(root: LayoutPane | LayoutSplit) -> Iterator[str]:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, LayoutPane):
            yield node.terminal
        else:
            pending += (node.second, node.first)


LAYOUT = CollectionSpec("layout", Layout)
"""One record, under the key `current`."""


class SetLayout(Call[None], tag="layout.set"):
    """Replace the layout. Fails with `conflict` unless `revision` is one above the stored one."""

    layout: Layout
