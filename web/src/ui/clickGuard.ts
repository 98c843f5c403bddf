/**
 * Keeps clicks and taps off a control that has just appeared, moved or been uncovered. Such a
 * click was aimed at whatever was there before, as the second half of a double click is.
 */
import { signal } from "@preact/signals";
import { createContext, type RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Marks a control that takes no click yet. The style sheet turns its pointer events off. */
const HELD = "data-held";
/** A control that shifts by less than this is still where the user aimed. */
const MOVE_PIXELS = 4;

export const clickGuardSeconds = signal(0.6);
/** True around buttons that are all guarded, such as those of a banner. */
export const GuardedArea = createContext(false);

const controls = new Map<HTMLElement, { box: DOMRect; timer?: number }>();
let watching: AbortController | undefined;

/** Guards the element that is given the returned ref. */
export function useClickGuard<T extends HTMLElement>(enabled = true): RefObject<T | null> {
  const ref = useRef<T>(null);
  useLayoutEffect(() => (enabled && ref.current ? guard(ref.current) : undefined), [enabled]);
  return ref;
}

/** For a key that stands for a click on `control`. */
export function takesClicks(control: HTMLElement): boolean {
  return !control.hasAttribute(HELD);
}

/** Call this just before `cover` is removed, so that a second click on it reaches nothing below. */
export function guardBelow(cover: Element): void {
  const { left, right, top, bottom } = cover.getBoundingClientRect();
  for (const [control, { box }] of controls) {
    if (box.left < right && box.right > left && box.top < bottom && box.bottom > top) hold(control);
  }
}

function guard(control: HTMLElement): () => void {
  controls.set(control, { box: control.getBoundingClientRect() });
  hold(control);
  watching ??= watchLayout();
  return () => {
    clearTimeout(controls.get(control)?.timer);
    controls.delete(control);
    control.removeAttribute(HELD);
    if (controls.size) return;
    watching?.abort();
    watching = undefined;
  };
}

function hold(control: HTMLElement): void {
  const state = controls.get(control)!;
  clearTimeout(state.timer);
  control.setAttribute(HELD, "");
  const release = () => control.removeAttribute(HELD);
  state.timer = window.setTimeout(release, clickGuardSeconds.peek() * 1000);
}

/** Browsers have no event for an element that moves, so measure after each change to the page. */
function watchLayout(): AbortController {
  const controller = new AbortController();
  const observer = new MutationObserver(holdMoved);
  observer.observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "style", "hidden", "open"],
  });
  const options = { capture: true, passive: true, signal: controller.signal };
  addEventListener("resize", holdMoved, options);
  addEventListener("scroll", followScroll, options);
  controller.signal.onabort = () => observer.disconnect();
  return controller;
}

function holdMoved(): void {
  const boxes = [...controls.keys()].map((control) => control.getBoundingClientRect());
  for (const [index, [control, state]] of [...controls].entries()) {
    const box = boxes[index]!;
    if (Math.hypot(box.x - state.box.x, box.y - state.box.y) < MOVE_PIXELS) continue;
    state.box = box;
    hold(control);
  }
}

/** The user who scrolls knows where the controls went. */
function followScroll(): void {
  for (const [control, state] of controls) state.box = control.getBoundingClientRect();
}
