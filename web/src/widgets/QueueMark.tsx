/** The mark on a terminal whose agent has queued prompts. */
import { ListOrdered, Pause } from "lucide-preact";
import type { QueueSummary } from "../protocol/generated";
import { describeQueue } from "./QueuedPrompts";

export function QueueMark({ queue }: { queue: QueueSummary }) {
  const Icon = queue.paused ? Pause : ListOrdered;
  const label = describeQueue(queue);
  return (
    <span
      class="queue-mark"
      data-paused={!!queue.paused}
      role="img"
      aria-label={label}
      title={label}
    >
      <Icon size={13} />
      {queue.count}
    </span>
  );
}
