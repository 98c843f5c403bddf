/** Which terminal has the keyboard. */
import { signal } from "@preact/signals";

/** The terminal whose pane holds the page's focus, or null. */
export const focusedTerminal = signal<string | null>(null);

export function focusTerminal(id: string): void {
  focusedTerminal.value = id;
}
