/** Connecting to a host at the user's request. */
import { stream, type Handlers } from "../link";
import type { ConnectStep } from "../protocol/generated";

/** Settles when the stream that `open` starts ends. */
export function untilStreamEnds(open: (handlers: Handlers<ConnectStep>) => void): Promise<void> {
  return new Promise((resolve, reject) =>
    open({ end: (error) => (error ? reject(error) : resolve()) }),
  );
}

export function connectHost(name: string): Promise<void> {
  return untilStreamEnds((handlers) => stream("hosts.connect", { name }, handlers));
}
