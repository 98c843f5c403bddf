/**
 * Shown while data from a host is missing: a spinner, an error, or that the host is unreachable.
 */
import { CloudOff } from "lucide-preact";
import { reachable } from "../link";
import { Empty, ErrorState, Loading } from "../ui";
import { hostName } from "../workspace/derived";

export function HostPlaceholder(props: { location: string; error?: unknown; retry?: () => void }) {
  if (!reachable(props.location)) {
    return (
      <Empty icon={CloudOff} title={`${hostName(props.location)} cannot be reached`}>
        This shows again when it is back.
      </Empty>
    );
  }
  return props.error ? <ErrorState error={props.error} retry={props.retry} /> : <Loading />;
}
