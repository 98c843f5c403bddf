"""How much each terminal is being watched. The views write it, and compaction reads it."""

from dataclasses import dataclass, field


@dataclass
class ViewCounts:
    """Both are by terminal id."""

    # The number of open views. A terminal with none has no entry.
    viewers: dict[str, int] = field(default_factory=dict)
    bytes_sent: dict[str, int] = field(default_factory=dict)
