"""The screen model: what a terminal shows, what its output means, and how to show it again.

`Screen` wraps libghostty-vt, which this package calls "the library". A "view" is an xterm.js in a
browser that gets one snapshot and then the same output, and must end up showing the same.

- `filter` takes output in, and handles the sequences that the library should not.
- `ghostty` holds everything that depends on the pinned release of the library.
- `history` seals old rows into segments, and reads them back.
- `snapshot` turns the state back into output for a view.

The rest of Moorage imports only the names below.
"""

from moorage.screen.colors import Theme
from moorage.screen.effects import (
    Bell,
    Cwd,
    Effect,
    Notification,
    PrintedLink,
    ProgressReport,
    PromptMark,
    Reply,
    StatusReport,
    Title,
)
from moorage.screen.history.segments import (
    HistoryLimits,
    RawContent,
    SealedHistory,
    Segment,
    SegmentInfo,
)
from moorage.screen.live import require_memory
from moorage.screen.model import DIVIDER, Screen
from moorage.screen.saved import ENGINE, SavedScreen, ScreenLoadError, ScreenSaveError
from moorage.screen.snapshot.preview import PreviewRun

__all__ = [
    "DIVIDER",
    "ENGINE",
    "Bell",
    "Cwd",
    "Effect",
    "HistoryLimits",
    "Notification",
    "PreviewRun",
    "PrintedLink",
    "ProgressReport",
    "PromptMark",
    "RawContent",
    "Reply",
    "SavedScreen",
    "Screen",
    "ScreenLoadError",
    "ScreenSaveError",
    "SealedHistory",
    "Segment",
    "SegmentInfo",
    "StatusReport",
    "Theme",
    "Title",
    "require_memory",
]
