"""The screen model: what a terminal shows, what its output means, and how to show it again."""

from moorage.screen.colors import Theme
from moorage.screen.effects import (
    Bell,
    Cwd,
    Effect,
    Link,
    Notification,
    Progress,
    PromptMark,
    Reply,
    Status,
    Title,
)
from moorage.screen.model import DIVIDER, Screen
from moorage.screen.plain import plain_text
from moorage.screen.preview import Run
from moorage.screen.saved import ENGINE, Saved, Unloadable, Unsaveable

__all__ = [
    "DIVIDER",
    "ENGINE",
    "Bell",
    "Cwd",
    "Effect",
    "Link",
    "Notification",
    "Progress",
    "PromptMark",
    "Reply",
    "Run",
    "Saved",
    "Screen",
    "Status",
    "Theme",
    "Title",
    "Unloadable",
    "Unsaveable",
    "plain_text",
]
