/** A badge that says how a run is doing, or what became of its work. */
import { terminal } from "../../link";
import type { Invocation } from "../../protocol/generated";
import { Badge, type Tone } from "../../ui";

const OUTCOMES: Record<Invocation["outcome"], [string, Tone]> = {
  preparing: ["Setting up", "accent"],
  running: ["Running", "accent"],
  done: ["Done", "ok"],
  failed: ["Failed", "danger"],
  stopped: ["Stopped", "muted"],
};

export function Outcome({ run }: { run: Invocation }) {
  // Work that went to a pull request has that address as its label.
  const kept = run.kept?.replace(/^https?:.*\/(\d+)$/, "pull request #$1");
  if (kept) return <Badge tone="accent">{kept}</Badge>;
  const asks = run.terminal && terminal(run.terminal).value?.agent?.state === "waiting";
  const [label, tone] = asks ? ["Needs you", "warn" as const] : OUTCOMES[run.outcome];
  return <Badge tone={tone}>{label}</Badge>;
}
