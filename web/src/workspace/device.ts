/** What kind of device the page is on, as signals. */
import { signal, type ReadonlySignal } from "@preact/signals";

export function mediaQuery(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

export const isPhone = mediaQuery("(max-width: 700px), (pointer: coarse) and (max-height: 500px)");
