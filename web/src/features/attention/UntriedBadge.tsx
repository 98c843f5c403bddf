/** Marks an agent whose profile was never checked with the real program. */
import { collection } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { Badge } from "../../ui";

export function UntriedBadge({ terminal: { agent } }: { terminal: Terminal }) {
  if (!agent || !collection("known_agents").value.get(agent.name)?.untried) return null;
  const title = `${agent.name} was not tried with Moorage, so its state may be unknown and a wake may not resume it`;
  return (
    <Badge tone="muted" title={title}>
      Not tried
    </Badge>
  );
}
