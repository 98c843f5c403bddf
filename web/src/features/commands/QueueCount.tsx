/** The sidebar's count of tasks that have not started, which leads to the fleet view. */
import { ListOrdered } from "lucide-preact";
import { collection } from "../../link";
import { Button } from "../../ui";
import { openPage } from "../../workspace/navigation";

export function QueueCount() {
  const counts = { queued: 0, blocked: 0, "failed to start": 0 };
  for (const { waiting, queued_at, outcome, terminal } of collection("runs").value.values()) {
    if (waiting) counts[waiting.reason === "blocked" ? "blocked" : "queued"]++;
    else if (queued_at && outcome === "failed" && !terminal) counts["failed to start"]++;
  }
  const parts = Object.entries(counts).flatMap(([what, count]) =>
    count ? `${count} ${what}` : [],
  );
  if (!parts.length) return null;
  return (
    <Button variant="ghost" icon={ListOrdered} onClick={() => openPage("fleet")}>
      <span class="truncate">{parts.join(", ")}</span>
    </Button>
  );
}
