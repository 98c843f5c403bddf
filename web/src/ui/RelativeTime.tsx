/** How long ago something was, kept current by one timer for the whole page. */
import { signal } from "@preact/signals";
import { shortDuration } from "./format";

const TICK_MS = 20_000;

/** The time in Unix seconds, updated a few times a minute. */
export const now = signal(Date.now() / 1000);
setInterval(() => (now.value = Date.now() / 1000), TICK_MS);

/** `5m ago`, or with `short` just `5m`. `at` is in Unix seconds. */
export function RelativeTime({ at, short }: { at: number; short?: boolean }) {
  const span = shortDuration(now.value - at);
  const date = new Date(at * 1000);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {short ? span : span === "now" ? "just now" : `${span} ago`}
    </time>
  );
}
