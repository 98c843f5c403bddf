/** Tracks the loading of web fonts. A cell that is measured before its font arrives is wrong. */
import { signal } from "@preact/signals";
import type { ViewAppearance } from "../appearance";

/** Increases each time that fonts finish loading. */
export const fontLoads = signal(0);
for (const type of ["loadingdone", "loadingerror"]) {
  document.fonts.addEventListener(type, () => fontLoads.value++);
}

const settled = signal<ReadonlySet<string>>(new Set());

/** Starts loading the font, and returns whether it has loaded or failed. Reads signals. */
export function fontLoadEnded({ fontFamily }: ViewAppearance): boolean {
  if (settled.value.has(fontFamily)) return true;
  const settle = (): void => {
    if (settled.peek().has(fontFamily)) return;
    fontLoads.value++;
    settled.value = new Set(settled.peek()).add(fontFamily);
  };
  document.fonts.load(`1em ${fontFamily}`).then(settle, settle);
  return false;
}
