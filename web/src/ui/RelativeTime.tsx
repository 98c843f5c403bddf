/** How long ago something was. */
import { now } from "./clock";
import { shortDuration } from "./format";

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
