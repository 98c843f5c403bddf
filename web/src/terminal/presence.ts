/** Whether the user is at this page. A page that was merely opened takes no terminal's size. */
import { signal } from "@preact/signals";

export const windowFocused = signal(document.hasFocus());

let used = false;

/** The user has clicked, typed or resized the window since last turning away from it. */
export function pageInUse(): boolean {
  return used;
}

for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (used = true), true);
addEventListener("resize", () => (used ||= document.hasFocus()));
addEventListener("focus", () => (windowFocused.value = true));
addEventListener("blur", () => (windowFocused.value = used = false));
