/** Moving and resizing a free-standing box, by pointer or keys: the floating terminal, or a tile. */
import { trackDrag } from "../ui";
import { stretch, type Box } from "./policy";

const KEY_STEP = 20;
const EDGES = ["n", "s", "e", "w", "ne", "nw", "se", "sw"];
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export interface Movable {
  box: Box;
  /** Screen pixels to one of the box's. */
  zoom?: number;
  onMove: (box: Box) => void;
  onDone: (box: Box) => void;
}

/** The direction of an arrow key, as [x, y]. */
export const arrowOf = (event: KeyboardEvent) => ARROWS[event.key];

function drag(event: PointerEvent, { box, zoom = 1, onMove, onDone }: Movable, edges: string) {
  if (event.button !== 0 || (event.target as Element).closest("button, a")) return;
  event.stopPropagation();
  let last = box;
  trackDrag(
    event,
    (dx, dy) => onMove((last = stretch(box, edges, dx / zoom, dy / zoom))),
    (moved) => moved && onDone(last),
  );
}

/** Props for the box's header. Arrows move the box, and with Shift resize it. */
export function moveHandle(movable: Movable) {
  return {
    onPointerDown: (event: PointerEvent) => drag(event, movable, "nsew"),
    onKeyDown(event: KeyboardEvent) {
      const arrow = arrowOf(event);
      if (!arrow) return;
      event.preventDefault();
      const edges = event.shiftKey ? "se" : "nsew";
      movable.onDone(stretch(movable.box, edges, arrow[0] * KEY_STEP, arrow[1] * KEY_STEP));
    },
  };
}

export function Grips(movable: Movable) {
  return EDGES.map((edges) => (
    <div
      key={edges}
      class="grip"
      data-edges={edges}
      onPointerDown={(event) => drag(event, movable, edges)}
    />
  ));
}
