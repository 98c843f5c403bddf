/** Which terminal has the keyboard, and giving it to one that may not be on screen yet. */
import { computed, type ReadonlySignal } from "@preact/signals";
import { panes, review, reviews, seats, viewOf } from "./ladder/seats";
import { looksOnScreen } from "./ladder/visibility";
import { pageInUse } from "./presence";
import type { View } from "./view/view";

/** The terminal whose pane holds the page's focus, or null. */
export const focusedTerminal: ReadonlySignal<string | null> = computed(() => {
  void reviews.value;
  return [...seats].find((seat) => seat.view.value?.holdsFocus.value)?.id ?? null;
});

/** The terminals that have a view on screen. */
export const visibleTerminals: ReadonlySignal<readonly string[]> = computed(() => {
  void reviews.value;
  return [...seats].filter((seat) => seat.standing?.hiddenSince === null).map(({ id }) => id);
});

let wanted: { id: string; then?: (view: View) => void } | null = null;

/** Now, or as soon as one of its panes shows, unless the user clicks elsewhere first. */
export function focusTerminal(id: string): void {
  withFocusedView(id, wanted?.id === id ? wanted.then : undefined);
}

export function withFocusedView(id: string, then?: (view: View) => void): void {
  wanted = { id, then };
  hurry(id);
  // By then the app has drawn the pane, and closed any dialog that kept the focus.
  requestAnimationFrame(() => hurry(id));
}

/** Show a pane a frame before its observer would, if a keystroke or a view is waiting for it. */
export function hurry(id: string, evenIfUnwanted = false): void {
  if (wanted?.id !== id && !evenIfUnwanted) return;
  for (const pane of panes) if (pane.id === id) pane.onScreen = looksOnScreen(pane.slot);
  review();
}

function grant(): void {
  const view = wanted && viewOf(wanted.id);
  const shown = [...seats].some((s) => s.view.peek() === view && s.standing?.hiddenSince === null);
  if (!view || !shown || !view.focus()) return;
  const { then } = wanted!;
  wanted = null;
  if (pageInUse()) view.turnTo();
  then?.(view);
}

reviews.subscribe(grant);
addEventListener("pointerdown", () => (wanted = null), true);
