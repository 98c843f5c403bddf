/**
 * Tracks which elements are on screen. All share one observer, so that the panes that a switch of
 * tabs hides and shows are reported together.
 */
import { batch, signal } from "@preact/signals";

const listeners = new Map<Element, (onScreen: boolean) => void>();

const observer = new IntersectionObserver(
  (entries) =>
    batch(() => {
      for (const { target, intersectionRect } of entries) {
        listeners.get(target)?.(intersectionRect.width > 0 && intersectionRect.height > 0);
      }
    }),
  // With 0 alone, an element that first touches the edge and then comes in is reported only once.
  { threshold: [0, 0.001] },
);

/** False while the browser tab is in the background or its window is minimised. */
export const pageShown = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (pageShown.value = !document.hidden));

export function watchVisibility(
  element: Element,
  listener: (onScreen: boolean) => void,
): () => void {
  listeners.set(element, listener);
  observer.observe(element);
  return () => {
    listeners.delete(element);
    observer.unobserve(element);
  };
}

/**
 * Measures now, when the observer's next frame is too late. The observer then confirms or corrects
 * it.
 */
export function isOnScreenNow(element: Element): boolean {
  observer.unobserve(element);
  observer.observe(element);
  const { width, height, left, top, right, bottom } = element.getBoundingClientRect();
  return width * height > 0 && right > 0 && bottom > 0 && left < innerWidth && top < innerHeight;
}
