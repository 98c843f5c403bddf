/**
 * Gives the focus a new home whenever it falls to the page's body, where typing would be lost. That
 * happens when the focused control is removed or disabled, and on a click that focuses nothing.
 */
import { focusTerminal } from "../terminal";
import { isPhone } from "./device";
import { activeId, currentPage } from "./navigation";

const FOCUSABLE = "input:enabled, textarea:enabled, select:enabled, button:enabled";

/** The element that had the focus or was clicked, and then its ancestors. */
let trail: HTMLElement[] = [];
let pointerDown = false;

const isLost = (): boolean =>
  document.activeElement === document.body || !!document.activeElement?.matches(":disabled");

function tryFocus(element: HTMLElement | null | undefined): boolean {
  element?.focus({ preventScroll: true });
  return !!element && document.activeElement === element;
}

/** Focuses the open dialog, or else a container in `trail`, the open page, or a terminal. */
function restore(): void {
  // On a phone, focusing a terminal would raise the on-screen keyboard.
  if (!isLost() || isPhone.value) return;
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  if (dialog) {
    const field = dialog.querySelector<HTMLElement>(`.dialog-body :is(${FOCUSABLE})`);
    return void (tryFocus(field) || tryFocus(dialog as HTMLElement));
  }
  const standing = trail.filter((element) => element.isConnected);
  if (standing.slice(standing[0] === trail[0] ? 1 : 0).some(takesFocus)) return;
  if (currentPage.value) return void tryFocus(document.querySelector<HTMLElement>("[data-page]"));
  const frame = standing.find((element) => element.matches("[data-pane], .window"));
  const id =
    frame?.querySelector<HTMLElement>("[data-terminal]")?.dataset.terminal ?? activeId.value;
  if (id) focusTerminal(id);
  else tryFocus(document.querySelector<HTMLElement>(".card-screen"));
}

const takesFocus = (element: HTMLElement): boolean =>
  element.hasAttribute("tabindex") && tryFocus(element);

/** Waits a frame, so that code which knows a better place goes first. */
function restoreSoon(): void {
  requestAnimationFrame(() => {
    // Moving the focus would end a drag that selects text, or clear the text before it is copied.
    const selected = !getSelection()?.isCollapsed && getSelection()?.toString();
    if (!pointerDown && !selected) restore();
  });
}

// Browsers fire no event when the focused element is removed or disabled. Only its ancestors are
// watched, so that a terminal's painting costs nothing here.
const changes = new MutationObserver(() => isLost() && restoreSoon());

function follow(event: Event): void {
  trail = event.composedPath().filter((step) => step instanceof HTMLElement);
  if (event.type !== "focusin") return;
  changes.disconnect();
  const watched = { childList: true, attributeFilter: ["disabled", "hidden", "inert", "open"] };
  for (const element of trail) changes.observe(element, watched);
}

export function keepFocus(): void {
  addEventListener("focusin", follow, true);
  addEventListener("focusout", restoreSoon, true);
  addEventListener("pointerdown", (event) => ((pointerDown = true), follow(event)), true);
  for (const type of ["pointerup", "pointercancel", "dragend"]) {
    addEventListener(type, () => ((pointerDown = false), restoreSoon()), true);
  }
  // A key can come before the next frame. It is then given to whatever takes the focus.
  addEventListener("keydown", redirectKey, true);
  for (const shown of [activeId, currentPage]) shown.subscribe(restoreSoon);
}

function redirectKey(event: KeyboardEvent): void {
  // Ctrl+C on selected text must copy it, and Tab goes on from where the user clicked.
  if (!isLost() || event.ctrlKey || event.metaKey || /^(Tab|Shift|Alt)$/.test(event.key)) return;
  restore();
  const target = document.activeElement;
  // The browser itself types a character into the new target. xterm.js needs other keys' events.
  if (event.key.length === 1 || !target?.closest(".xterm")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  target.dispatchEvent(new KeyboardEvent("keydown", event));
}
