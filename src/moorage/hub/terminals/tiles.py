"""The geometry of tiles on the canvas. Pure."""

from moorage.protocol.records import Tile


def tiles_overlap(a: Tile, b: Tile) -> bool:
    across = a.x < b.x + b.width and b.x < a.x + a.width
    return across and a.y < b.y + b.height and b.y < a.y + a.height
