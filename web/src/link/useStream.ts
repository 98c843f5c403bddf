/** The latest item of a stream, for as long as a component shows it. */
import { useEffect, useState } from "preact/hooks";
import type { Streams } from "../protocol/generated";
import { stream } from "./calls";
import { reachable } from "./hosts";
import type { LinkError } from "./wire";

interface Latest<Item> {
  value?: Item;
  error?: LinkError;
}

/**
 * Opens the stream, and again whenever the host at `location` reconnects. Null `params` skip it.
 */
export function useStream<M extends keyof Streams>(
  location: string,
  method: M,
  params: Streams[M]["params"] | null,
): Latest<Streams[M]["item"]> & { retry: () => void } {
  const key = JSON.stringify(params);
  const [latest, setLatest] = useState<Latest<Streams[M]["item"]> & { key?: string }>({});
  const [round, setRound] = useState(0);
  const online = reachable(location);
  useEffect(() => {
    if (!online || !params) return;
    const open = stream(method, params, {
      item: (value) => setLatest({ key, value }),
      end: (error) => error && error.code !== "unreachable" && setLatest({ key, error }),
    });
    return () => open.cancel();
  }, [key, online, round]);
  return { ...(latest.key === key && latest), retry: () => setRound(round + 1) };
}
