/** Counts down until an idle agent's prompt cache expires, after which a turn costs more. */
import { Timer } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { collection } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { Badge } from "../../ui";
import { formatCountdown } from "./policy";

export function CacheCountdown({ terminal: { agent } }: { terminal: Terminal }) {
  const [, tick] = useState(0);
  // An idle agent has a `reason` only after a turn, and before its first turn nothing is cached.
  const cached = agent?.state === "idle" && !!agent.reason;
  const lasts = cached ? (collection("known_agents").value.get(agent.name)?.cache_seconds ?? 0) : 0;
  const left = cached ? Math.min(lasts, agent.since + lasts - Date.now() / 1000) : 0;
  useEffect(() => {
    if (left <= 0) return;
    const timer = setTimeout(() => tick(left), (left % 1 || 1) * 1000);
    return () => clearTimeout(timer);
  });
  if (left <= 0) return null;
  return (
    <Badge tone={left < 60 ? "warn" : "muted"} title="Until its prompt cache expires">
      <Timer size={11} />
      <span class="countdown">{formatCountdown(left)}</span>
    </Badge>
  );
}
