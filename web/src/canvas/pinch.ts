/** Zooms and pans the canvas with two fingers, wherever on it they land. */
import { cancelDrags } from "../ui";
import { pan, zoomAt } from "./policy";
import { camera } from "./state";

/** Follows the fingers on `canvas` until the returned function is called. */
export function followPinches(canvas: HTMLElement): () => void {
  const fingers = new Map<number, { x: number; y: number }>();
  const measure = () => {
    const [a, b] = [...fingers.values()];
    const { left, top } = canvas.getBoundingClientRect();
    const spread = Math.max(1, Math.hypot(a!.x - b!.x, a!.y - b!.y));
    return { x: (a!.x + b!.x) / 2 - left, y: (a!.y + b!.y) / 2 - top, spread };
  };
  const down = (event: PointerEvent) => {
    if (event.pointerType !== "touch") return;
    // A finger whose element was removed sends no `pointerup`, so start afresh at each gesture.
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, { x: event.x, y: event.y });
    if (fingers.size < 2) return;
    // The first finger may have begun to drag a tile, and the second must not begin to.
    event.stopPropagation();
    cancelDrags();
    for (const id of fingers.keys()) canvas.setPointerCapture(id);
  };
  const move = (event: PointerEvent) => {
    if (!fingers.has(event.pointerId)) return;
    const before = fingers.size > 1 && measure();
    fingers.set(event.pointerId, { x: event.x, y: event.y });
    if (!before) return;
    const now = measure();
    const moved = pan(camera.value, before.x - now.x, before.y - now.y);
    camera.value = zoomAt(moved, now.x, now.y, (moved.zoom * now.spread) / before.spread);
  };
  const up = (event: PointerEvent) => void fingers.delete(event.pointerId);
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  canvas.addEventListener("pointerdown", down, options);
  canvas.addEventListener("pointermove", move, options);
  canvas.addEventListener("pointerup", up, options);
  canvas.addEventListener("pointercancel", up, options);
  return () => listening.abort();
}
