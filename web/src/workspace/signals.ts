/** Helpers for signals: keeping one in localStorage, and waiting for a condition. */
import { effect, signal, type Signal } from "@preact/signals";

/** A signal kept in localStorage, for a preference of this browser such as the sidebar's width. */
export function persistedSignal<T>(name: string, initial: T): Signal<T> {
  const key = `moorage.v1.${name}`;
  const value = signal(initial);
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? "null");
    if (stored?.constructor === (initial as object).constructor) value.value = stored as T;
  } catch {
    // A stored value that cannot be read is replaced by the initial one.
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

/** Resolves when `condition`, which reads signals, is true. After `seconds` it resolves anyway. */
export async function waitUntil(condition: () => unknown, seconds?: number): Promise<void> {
  let stop!: () => void;
  await new Promise<void>((resolve) => {
    if (seconds) setTimeout(resolve, seconds * 1000);
    stop = effect(() => void (condition() && resolve()));
  });
  stop();
}
