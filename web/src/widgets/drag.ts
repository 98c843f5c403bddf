/** The terminal that is being dragged between the tabs, the panes and the sidebar. */
import { signal } from "@preact/signals";

/** `tab` is set when a whole tab was picked up. */
export const dragged = signal<{ terminal: string; tab?: string } | null>(null);

// These listen on the window, because a drop can remove the source before it gets `dragend`.
for (const type of ["dragend", "drop"]) addEventListener(type, () => (dragged.value = null));

export function dragSource(terminal: string, tab?: string) {
  return {
    draggable: true,
    onDragStart(event: DragEvent) {
      event.dataTransfer!.setData("application/x-moorage-terminal", terminal);
      event.dataTransfer!.effectAllowed = "move";
      dragged.value = { terminal, tab };
    },
  };
}

/** Where the pointer is across the element that handles the event, each from 0 to 1. */
export function pointerFraction(event: DragEvent): { x: number; y: number } {
  const box = (event.currentTarget as Element).getBoundingClientRect();
  return { x: (event.x - box.left) / box.width, y: (event.y - box.top) / box.height };
}
