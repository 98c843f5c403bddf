/** Moves the focus between the page's areas. Tab cannot, since a terminal's program receives it. */
import { focusActive } from "./navigation";

/** Focuses an element now or, if it has not been drawn yet, after the next render. */
export function focusSoon(selector: string): void {
  const focus = () => document.querySelector<HTMLElement>(selector)?.focus();
  if (document.querySelector(selector)) focus();
  else requestAnimationFrame(focus);
}

/**
 * Focuses the next element marked `data-area`: its `data-start` element, or else its selected tab,
 * or else its first control.
 */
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
