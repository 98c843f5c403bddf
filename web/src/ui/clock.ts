/** One timer for everything on the page that depends on the time. */
import { signal } from "@preact/signals";

const TICK_MS = 20_000;

/** The time in Unix seconds, updated a few times a minute. */
export const now = signal(Date.now() / 1000);
setInterval(() => (now.value = Date.now() / 1000), TICK_MS);
