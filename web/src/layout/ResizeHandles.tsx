/** Moving and resizing a window, which is the floating terminal or a tile on the canvas. */
import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { trackDrag } from "../ui";
import { moveEdges, type Box } from "../workspace/layout/geometry";

const EDGES = ["n", "s", "e", "w", "ne", "nw", "se", "sw"];

export interface MovableWindow {
  box: Box;
  /** How many screen pixels one unit of `box` covers. */
  zoom?: () => number;
  onMove: (box: Box) => void;
  onDone: (box: Box) => void;
}

function drag(
  event: PointerEvent,
  { box, zoom = () => 1, onMove, onDone }: MovableWindow,
  edges: string,
) {
  if (event.button !== 0 || (event.target as Element).closest("button, a")) return;
  event.stopPropagation();
  let last = box;
  trackDrag(
    event,
    (dx, dy) => onMove((last = moveEdges(box, edges, dx / zoom(), dy / zoom()))),
    (moved) => moved && onDone(last),
  );
}

/** The window that holds the active terminal, for the actions that move it by keyboard. */
export const activeWindow = signal<MovableWindow | null>(null);

/** Props for the element that is dragged to move the window. */
export function moveHandle(movable: MovableWindow) {
  return { onPointerDown: (event: PointerEvent) => drag(event, movable, "nsew") };
}

export function ResizeHandles({ movable, active }: { movable: MovableWindow; active: boolean }) {
  useLayoutEffect(() => {
    if (!active) return;
    activeWindow.value = movable;
    return () => void (activeWindow.peek() === movable && (activeWindow.value = null));
  });
  return EDGES.map((edges) => (
    <div
      key={edges}
      class="grip"
      data-edges={edges}
      onPointerDown={(event) => drag(event, movable, edges)}
    />
  ));
}
