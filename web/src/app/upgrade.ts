/** Reloads the app after the hub is upgraded, unless that would lose something typed. */
import { outdated } from "../link";

function holdsUnsavedText(): boolean {
  const fields = document.querySelectorAll<HTMLInputElement>("textarea, input:focus");
  const filled = [...fields].some((field) => field.value && !field.closest(".xterm"));
  return filled || !!document.querySelector("dialog[open], [data-unsaved]");
}

export function reloadAfterUpgrade(): void {
  outdated.subscribe((stale) => {
    if (stale && !holdsUnsavedText()) location.reload();
  });
}
