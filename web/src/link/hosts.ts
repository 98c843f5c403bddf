/** Whether calls can get through to a host. Reads signals. */
import { collection } from "./collections";
import { connection } from "./connection";

export function reachable(location: string): boolean {
  const host = collection("hosts").value.get(location);
  return connection.value === "online" && host?.state === "connected";
}
