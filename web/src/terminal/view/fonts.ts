/** Web fonts arrive after the page does, and a cell measured before then is wrong. */
import { signal } from "@preact/signals";
import type { Look } from "../look";

/** Goes up each time that fonts finish loading. */
export const fontLoads = signal(0);
for (const type of ["loadingdone", "loadingerror"]) {
  document.fonts.addEventListener(type, () => fontLoads.value++);
}

const settled = signal<ReadonlySet<string>>(new Set());

/** Starts loading the look's font, and says whether that has ended, well or not. Reads signals. */
export function fontSettled({ fontFamily }: Look): boolean {
  if (settled.value.has(fontFamily)) return true;
  const settle = (): void => {
    if (settled.peek().has(fontFamily)) return;
    fontLoads.value++;
    settled.value = new Set(settled.peek()).add(fontFamily);
  };
  document.fonts.load(`1em ${fontFamily}`).then(settle, settle);
  return false;
}
