/** Tells whether a terminal's host can be reached from this page. */
import { collection, connection, terminal } from "../link";

/** Why the terminal's host cannot be reached, or null if it can. Reads signals. */
export function whyUnreachable(id: string): string | null {
  if (connection.value !== "online") return "Moorage cannot be reached";
  const location = terminal(id).value?.location;
  const host = location === undefined ? undefined : collection("hosts").value.get(location);
  if (!host || host.state === "connected") return null;
  return `${location === "local" ? "The host" : host.location} cannot be reached`;
}
