/** The memory and CPU of terminals. Hosts measure them only while a component shows them. */
import { useEffect, useState } from "preact/hooks";
import { connection, reachable, stream } from "../link";
import type { HostResources } from "../protocol/generated";

/** The latest sample of each reachable host. A hidden tab asks for none. */
export function useResources(): HostResources[] {
  const [byHost, setByHost] = useState<Record<string, HostResources>>({});
  const [hidden, setHidden] = useState(document.hidden);
  const wanted = connection.value === "online" && !hidden;
  useEffect(() => {
    const update = () => setHidden(document.hidden);
    document.addEventListener("visibilitychange", update);
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  useEffect(() => {
    if (!wanted) return;
    const item = (host: HostResources) => setByHost((last) => ({ ...last, [host.location]: host }));
    const open = stream("resources.watch", {}, { item, end: () => {} });
    return () => open.cancel();
  }, [wanted]);
  return Object.values(byHost).filter(({ location }) => reachable(location));
}
