/** Connecting to a host at the user's request. */
import { signal } from "@preact/signals";
import { stream, type Handlers } from "../link";
import type { ConnectStep } from "../protocol/generated";

/** Settles when the stream that `open` starts ends. */
export function untilStreamEnds(open: (handlers: Handlers<ConnectStep>) => void): Promise<void> {
  return new Promise((resolve, reject) =>
    open({ end: (error) => (error ? reject(error) : resolve()) }),
  );
}

export function connectHost(name: string): Promise<void> {
  expectQuestion(name);
  return untilStreamEnds((handlers) => stream("hosts.connect", { name }, handlers));
}

// How long a question from SSH is still expected after the user asked to connect, or answered one.
const FOLLOW_UP_MS = 10_000;

/** The host whose next question the user is waiting for. */
export const awaitedHost = signal<string | null>(null);
let awaiting = new AbortController();

/** Lets this host's next question open its dialog, unless the user does something else first. */
export function expectQuestion(location: string): void {
  awaiting.abort();
  awaiting = new AbortController();
  awaitedHost.value = location;
  const signal = AbortSignal.any([awaiting.signal, AbortSignal.timeout(FOLLOW_UP_MS)]);
  signal.addEventListener("abort", () => (awaitedHost.value = null));
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => awaiting.abort(), { capture: true, signal });
  }
}
