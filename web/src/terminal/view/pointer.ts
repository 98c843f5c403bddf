/** Handles wheel, mouse and touch: scrolling, and selecting while a program tracks the mouse. */
import { IS_MAC } from "../platform";
import { forceSelectionWhen } from "../xterm/workarounds";
import type { Surface } from "./surface";
import type { TerminalView } from "./view";

const SCROLLBAR_PIXELS = 16;
// History is fetched once the pointer has rested on the scrollbar for this long.
const SCROLLBAR_DWELL_MS = 200;
const TAP_PIXELS = 10;

export function bindPointer(view: TerminalView, surface: Surface): void {
  const { xterm } = surface;
  const rowsOf = (pixels: number): number => pixels / surface.cell.peek().height;
  const scrollsHere = (): boolean => !surface.alternate.peek() && !surface.mouseTracking.peek();
  forceSelectionWhen(xterm, (event) => event.shiftKey || (IS_MAC && event.altKey));

  let fraction = 0;
  surface.intercept("wheel", (event) => {
    // Browsers turn the wheel sideways while Shift is down.
    const delta = event.deltaY || (event.shiftKey ? event.deltaX : 0);
    const rows = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? rowsOf(delta) : delta;
    if (!scrollsHere() && !event.shiftKey) return;
    event.stopPropagation();
    // Let the browser zoom on Ctrl+wheel, which is also how it reports a pinch.
    if (event.ctrlKey) return;
    event.preventDefault();
    fraction += rows;
    view.history.scrollBy(Math.trunc(fraction));
    fraction %= 1;
  });
  xterm.onScroll(() => {
    if (surface.scrolledUp.peek() && surface === view.surface) view.history.prefetch(0);
  });

  let dwell: number | undefined;
  const leaveScrollbar = (): void => {
    clearTimeout(dwell);
    dwell = undefined;
  };
  surface.lifetime.addEventListener("abort", leaveScrollbar);
  surface.intercept("mouseleave", leaveScrollbar);
  surface.intercept("mousemove", (event) => {
    // A motion report counts as input, which would clear the selection just made with Shift.
    const hovering = event.buttons === 0 && surface.mouseTracking.peek();
    if (hovering && (event.shiftKey || surface.selected.peek() || !view.focused.peek())) {
      event.stopPropagation();
    }
    const fromEdge = surface.element.getBoundingClientRect().right - event.clientX;
    if (fromEdge > SCROLLBAR_PIXELS || !scrollsHere()) leaveScrollbar();
    else dwell ??= window.setTimeout(() => view.history.loadAll(), SCROLLBAR_DWELL_MS);
  });

  let touch: { startY: number; lastY: number; moved: boolean } | null = null;
  surface.intercept("pointerdown", ({ pointerType, clientY }) => {
    touch = pointerType === "touch" ? { startY: clientY, lastY: clientY, moved: false } : null;
    view.setInteracting("pointer", true);
    const pressed = new AbortController();
    const release = ({ type }: Event): void => {
      const claims = !touch || (type === "pointerup" && !touch.moved);
      pressed.abort();
      // Wait for the mouse events that follow this pointer event, before the surface may be
      // swapped.
      setTimeout(() => {
        view.setInteracting("pointer", false);
        if (claims && !surface.lifetime.aborted && !xterm.hasSelection()) view.claimSize();
      });
    };
    for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
      addEventListener(type, release, { capture: type !== "blur", signal: pressed.signal });
    }
  });
  surface.intercept("pointermove", ({ clientY }) => {
    if (!touch) return;
    touch.moved ||= Math.abs(clientY - touch.startY) > TAP_PIXELS;
    if (touch.moved && scrollsHere()) view.history.prefetch(rowsOf(touch.lastY - clientY));
    touch.lastY = clientY;
  });
  surface.intercept("pointerup", () => {
    if (touch && !touch.moved) xterm.focus();
    touch = null;
  });
}
