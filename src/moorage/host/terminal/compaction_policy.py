"""When a screen in memory is compressed, and when it is paged out. Pure."""

from typing import Literal, NamedTuple

Step = Literal["keep", "compress", "page_out"]

# With more uncompressed screens than this, the quiet ones do not wait out their time.
MAX_UNCOMPRESSED = 8
CROWDED_AFTER_SECONDS = 2.0


class ScreenUsage(NamedTuple):
    quiet_for: float  # Since it was loaded or last had output.
    unchanged_for: float  # Since its history last grew.
    compressed: bool
    watched: bool


def next_step(screen: ScreenUsage, *, after: float, uncompressed: int) -> Step:
    """A watched screen stays in memory, so that the next keystroke need not wait for the disk."""
    if after <= 0:
        return "keep"
    if screen.quiet_for >= after and not screen.watched:
        return "page_out"
    delay = min(after, CROWDED_AFTER_SECONDS) if uncompressed > MAX_UNCOMPRESSED else after
    return "compress" if screen.unchanged_for >= delay and not screen.compressed else "keep"
