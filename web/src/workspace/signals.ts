/** Signals that outlive the page, follow the device, or can be awaited. */
import { effect, signal, type Signal } from "@preact/signals";

/** A preference of this browser alone, such as the sidebar's width. */
export function remembered<T>(name: string, initial: T): Signal<T> {
  const key = `moorage.v1.${name}`;
  const value = signal(initial);
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? "null");
    if (stored?.constructor === (initial as object).constructor) value.value = stored as T;
  } catch {
    // A damaged preference is not worth a broken page.
  }
  effect(() => {
    const text = JSON.stringify(value.value);
    try {
      localStorage.setItem(key, text);
    } catch {
      // Storage is full or turned off, so the preference lasts until the page closes.
    }
  });
  return value;
}

/** Resolves once `condition`, which reads signals, holds, or after `seconds`. */
export async function until(condition: () => unknown, seconds?: number): Promise<void> {
  let stop!: () => void;
  await new Promise<void>((resolve) => {
    if (seconds) setTimeout(resolve, seconds * 1000);
    stop = effect(() => void (condition() && resolve()));
  });
  stop();
}
