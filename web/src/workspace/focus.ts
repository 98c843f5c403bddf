/** Moving the keyboard between the page's areas, since Tab in a terminal belongs to its program. */
import { focusActive } from "./navigation";

/** Focus an element that the next render will draw. */
export function focusSoon(selector: string): void {
  const focus = () => document.querySelector<HTMLElement>(selector)?.focus();
  if (document.querySelector(selector)) focus();
  else requestAnimationFrame(focus);
}

/** An area is marked `data-area`. Its focus goes to its `data-start`, selected tab or first control. */
export function focusNextArea(): void {
  const areas = [...document.querySelectorAll<HTMLElement>("[data-area]")];
  const at = areas.findLastIndex((area) => area.contains(document.activeElement));
  const next = areas[(at + 1) % areas.length];
  if (next?.dataset.area === "terminals") return focusActive();
  const starts = ["[data-start]", "[role=tab][aria-selected=true]", "input, button, [tabindex]"];
  starts
    .map((selector) => next?.querySelector<HTMLElement>(selector))
    .find(Boolean)
    ?.focus();
}
