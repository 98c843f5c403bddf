/** Hooks and gestures that several screens share. */
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current!;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** A local draft of a stored value. The draft shows until `stored` changes or it is set to null. */
export function useDraft<T>(stored: T): [T, (draft: T | null) => void] {
  const [draft, setDraft] = useState<T | null>(null);
  useLayoutEffect(() => setDraft(null), [stored]);
  return [draft ?? stored, setDraft];
}

interface Loaded<T> {
  value?: T;
  error?: unknown;
  loading: boolean;
}

/** Calls `load` when `inputs` change. The last value stays meanwhile; a stale answer is dropped. */
export function useAsync<T>(
  load: () => Promise<T>,
  inputs: readonly unknown[],
): Loaded<T> & { reload: () => void } {
  const [state, setState] = useState<Loaded<T>>({ loading: true });
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    setState(({ value }) => ({ value, loading: true }));
    load().then(
      (value) => wanted && setState({ value, loading: false }),
      (error: unknown) => wanted && setState({ error, loading: false }),
    );
    return () => void (wanted = false);
  }, [...inputs, round]);
  return { ...state, reload: () => setRound((last) => last + 1) };
}

const dragCancellers = new Set<() => void>();

/** Puts whatever is being dragged back where it began, and ends the drag. */
export function cancelDrags(): void {
  for (const cancel of dragCancellers) cancel();
}

/** Follows a drag from its `pointerdown`. `move` gets the distances from where it began. */
export function trackDrag(
  start: PointerEvent,
  move: (dx: number, dy: number) => void,
  end?: (moved: boolean) => void,
): void {
  const element = start.currentTarget as HTMLElement;
  const listening = new AbortController();
  let moved = false;
  const on = (type: "pointermove" | "lostpointercapture", handle: (event: PointerEvent) => void) =>
    element.addEventListener(
      type,
      (event) => event.pointerId === start.pointerId && handle(event),
      {
        signal: listening.signal,
      },
    );
  element.setPointerCapture(start.pointerId);
  on("pointermove", (event) => {
    const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
    // A few pixels of movement during a click are not a drag.
    moved ||= Math.hypot(dx, dy) > 3;
    if (moved) move(dx, dy);
  });
  const finish = () => {
    dragCancellers.delete(cancel);
    listening.abort();
    end?.(moved);
  };
  const cancel = () => {
    if (moved) move(0, 0);
    finish();
  };
  dragCancellers.add(cancel);
  on("lostpointercapture", finish);
}
