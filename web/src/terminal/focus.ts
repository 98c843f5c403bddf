/** Tracks which terminal has the keyboard, and focuses one that may not be on screen yet. */
import { computed, type ReadonlySignal } from "@preact/signals";
import { panes, updateLadder, ladderUpdates, slots, viewOf } from "./ladder/slots";
import { isOnScreenNow } from "./ladder/visibility";
import { pageInUse } from "./presence";
import type { TerminalView } from "./view/view";

/** The terminal whose pane holds the page's focus, or null. */
export const focusedTerminal: ReadonlySignal<string | null> = computed(() => {
  void ladderUpdates.value;
  return [...slots].find((slot) => slot.view.value?.holdsFocus.value)?.id ?? null;
});

/** The terminals that have a view on screen. */
export const visibleTerminals: ReadonlySignal<readonly string[]> = computed(() => {
  void ladderUpdates.value;
  return [...slots].filter((slot) => slot.state?.hiddenSince === null).map(({ id }) => id);
});

let pendingFocus: { id: string; then?: (view: TerminalView) => void } | null = null;

/** Focuses a terminal now, or as soon as one of its panes shows, unless the user clicks first. */
export function focusTerminal(id: string): void {
  withFocusedView(id, pendingFocus?.id === id ? pendingFocus.then : undefined);
}

export function withFocusedView(id: string, then?: (view: TerminalView) => void): void {
  pendingFocus = { id, then };
  checkVisibilityNow(id);
  // Try again after the app has drawn the pane, and closed any dialog that held the focus.
  requestAnimationFrame(() => checkVisibilityNow(id));
}

/**
 * Checks now whether a terminal's panes are on screen, a frame before the visibility observer
 * would. Unless `always` is set, it does so only if that terminal is waiting for the focus.
 */
export function checkVisibilityNow(id: string, always = false): void {
  if (pendingFocus?.id !== id && !always) return;
  for (const pane of panes) if (pane.id === id) pane.onScreen = isOnScreenNow(pane.element);
  updateLadder();
}

function focusIfShown(): void {
  const view = pendingFocus && viewOf(pendingFocus.id);
  const shown = [...slots].some((s) => s.view.peek() === view && s.state?.hiddenSince === null);
  if (!view || !shown || !view.focus()) return;
  const { then } = pendingFocus!;
  pendingFocus = null;
  if (pageInUse()) view.claimSize();
  then?.(view);
}

ladderUpdates.subscribe(focusIfShown);
addEventListener("pointerdown", () => (pendingFocus = null), true);
