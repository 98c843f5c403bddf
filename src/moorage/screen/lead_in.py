"""The earlier home of this constant, which a test still imports."""

from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS

__all__ = ["MAX_LEAD_IN_ROWS"]
