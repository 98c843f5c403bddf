/** Moving and resizing a free-standing box: the floating terminal, or a tile. */
import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { trackDrag } from "../ui";
import { stretch, type Box } from "../workspace/layout/geometry";

const EDGES = ["n", "s", "e", "w", "ne", "nw", "se", "sw"];

export interface Movable {
  box: Box;
  /** Screen pixels to one of the box's. */
  zoom?: () => number;
  onMove: (box: Box) => void;
  onDone: (box: Box) => void;
}

function drag(
  event: PointerEvent,
  { box, zoom = () => 1, onMove, onDone }: Movable,
  edges: string,
) {
  if (event.button !== 0 || (event.target as Element).closest("button, a")) return;
  event.stopPropagation();
  let last = box;
  trackDrag(
    event,
    (dx, dy) => onMove((last = stretch(box, edges, dx / zoom(), dy / zoom()))),
    (moved) => moved && onDone(last),
  );
}

/** The box that holds the active terminal, for the actions that move it by key. */
export const activeBox = signal<Movable | null>(null);

/** Props for the part by which the box is carried. */
export function moveHandle(movable: Movable) {
  return { onPointerDown: (event: PointerEvent) => drag(event, movable, "nsew") };
}

export function Grips({ movable, active }: { movable: Movable; active: boolean }) {
  useLayoutEffect(() => {
    if (!active) return;
    activeBox.value = movable;
    return () => void (activeBox.peek() === movable && (activeBox.value = null));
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
