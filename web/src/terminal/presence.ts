/** Tracks whether the user is using this page. One that was only opened resizes no terminal. */
import { signal } from "@preact/signals";

export const windowFocused = signal(document.hasFocus());

let used = false;

/** True if the user has clicked, typed or resized the window since it last lost the focus. */
export function pageInUse(): boolean {
  return used;
}

for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (used = true), true);
addEventListener("resize", () => (used ||= document.hasFocus()));
addEventListener("focus", () => (windowFocused.value = true));
addEventListener("blur", () => (windowFocused.value = used = false));
