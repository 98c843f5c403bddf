"""The settings of the ladder: the steps by which the web app frees the memory of hidden views."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from moorage.protocol.settings import Section


class LadderSettings(Section, frozen=True):
    """What a hidden terminal keeps in the browser. A delay of 0 or less turns its timer off."""

    name: ClassVar[str] = "ladder"
    sent_to_remote_hosts: ClassVar[bool] = True
    parking: Annotated[
        bool, Meta(description="Park hidden views, freeing their memory. Off, every view is kept.")
    ] = True
    background_after_seconds: Annotated[
        float, Meta(description="A view hidden for this long gives up WebGL and older history.")
    ] = 2
    background_history_lines: Annotated[
        int, Meta(ge=0, description="Lines of history that such a view keeps, at least 64.")
    ] = 500
    background_batch_seconds: Annotated[
        float, Meta(le=10, description="A background view parses its output this often.")
    ] = 0.25
    park_after_seconds: Annotated[
        float, Meta(description="A view that is not kept warm parks once hidden for this long.")
    ] = 30
    warm_tabs: Annotated[
        int, Meta(ge=0, description="How many of the most recently seen tabs are kept warm.")
    ] = 12
    warm_worktrees: Annotated[
        int, Meta(ge=0, description="How many of the most recently seen worktrees are kept warm.")
    ] = 8
    warm_seconds: Annotated[float, Meta(description="How long a hidden tab stays warm.")] = 900
    warm_tile_seconds: Annotated[
        float, Meta(description="How long a tile that was panned off the canvas stays warm.")
    ] = 600
    warm_project_seconds: Annotated[
        float, Meta(description="How long a project that you switched away from stays warm.")
    ] = 300
    keep_last_left: Annotated[
        bool, Meta(description="The tab and the worktree that you last left never time out.")
    ] = True
    hidden_budget_bytes: Annotated[
        int, Meta(description="A hidden view parks once it is sent this much output. 0: no limit.")
    ] = 2 << 20
    webgl: Annotated[
        Literal["auto", "on", "off"],
        Meta(description="Draw with WebGL. `auto` does so only where there is a GPU."),
    ] = "auto"
    webgl_contexts: Annotated[
        int, Meta(ge=0, le=14, description="How many views may draw with WebGL at once.")
    ] = 8
    view_history_lines: Annotated[
        int,
        Meta(
            ge=1000,
            description="About how many lines of history a view holds at once. "
            "It fetches others as you scroll.",
        ),
    ] = 10_000
