"""Finds the line of a review comment in a file that has changed since. Pure."""

from collections.abc import Sequence

from moorage.protocol.changes import LineComment

# A shorter line, such as `}` or `return`, identifies nothing without the lines around it.
MIN_DISTINCTIVE_CHARS = 12


def follow_comment(comment: LineComment, lines: Sequence[str]) -> int | None:
    """The number of the line that has the comment's text and most of its neighbours.

    Indentation does not count. Among equally good lines, the nearest is taken.
    """
    stripped = [line.strip() for line in lines]
    quote = comment.quote.strip()
    around = {
        **dict(enumerate(comment.above, start=-len(comment.above))),
        **dict(enumerate(comment.below, start=1)),
    }
    neighbours = {offset: text.strip() for offset, text in around.items() if text.strip()}

    def matching_neighbours(index: int) -> int:
        return sum(
            0 <= index + offset < len(lines) and stripped[index + offset] == text
            for offset, text in neighbours.items()
        )

    found = [index for index, line in enumerate(stripped) if line == quote]
    if not found:
        return None
    best = max(
        found, key=lambda index: (matching_neighbours(index), -abs(index + 1 - comment.line))
    )
    distinctive = len(found) == 1 and len(quote) >= MIN_DISTINCTIVE_CHARS
    return best + 1 if distinctive or not neighbours or matching_neighbours(best) else None
