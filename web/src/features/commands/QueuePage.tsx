/** The task queue: why each task waits, with the buttons that move, start and cancel it. */
import { computed } from "@preact/signals";
import { ArrowDown, ArrowUp, ArrowUpToLine, ListOrdered, Play, RotateCw, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, collection } from "../../link";
import type { Invocation } from "../../protocol/generated";
import { attempt, Button, confirm, Empty, IconButton, messageOf, plural } from "../../ui";
import { openPage } from "../../workspace/navigation";
import "./tasks.css";

const ROWS_AT_A_TIME = 100;

const runsWhere = (holds: (run: Invocation) => unknown) =>
  [...collection("runs").value.values()].filter(holds).sort((a, b) => a.position - b.position);

const queued = computed(() => runsWhere((run) => run.waiting));
/** Tasks that could not start, and can be tried again. */
const failed = computed(() =>
  runsWhere((run) => run.queued_at && run.outcome === "failed" && !run.terminal),
);

export function QueueCount() {
  const [waiting, broken] = [queued.value.length, failed.value.length];
  const blocked = queued.value.filter((run) => run.waiting?.reason === "blocked").length;
  const counts = { queued: waiting - blocked, blocked, "failed to start": broken };
  const parts = Object.entries(counts).flatMap(([what, count]) =>
    count ? `${count} ${what}` : [],
  );
  if (!parts.length) return null;
  return (
    <Button variant="ghost" icon={ListOrdered} onClick={() => openPage("queue")}>
      <span class="truncate">{parts.join(", ")}</span>
    </Button>
  );
}

async function cancelAll(runs: Invocation[]): Promise<void> {
  const title = `Cancel ${plural(runs.length, "queued task")}?`;
  const message = "Tasks that have started go on.";
  if (!(await confirm({ title, message, confirmLabel: "Empty the queue", danger: true }))) return;
  await Promise.allSettled(runs.map(({ id }) => call("task.cancel", { run: id })));
}

export function QueuePage() {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const queue = queued.value;
  const rows = [...failed.value, ...queue];
  if (!rows.length) {
    return (
      <Empty icon={ListOrdered} title="No task is waiting">
        A task waits here until there is a free slot and enough memory.
      </Empty>
    );
  }
  return (
    <div class="task-queue fill">
      <div class="column stack">
        <div class="row">
          <p class="grow muted">{plural(queue.length, "queued task")}, in the order of starting</p>
          {queue.length > 1 && <Button onClick={() => void cancelAll(queue)}>Cancel all</Button>}
        </div>
        <ol aria-label="Queued tasks">
          {rows.slice(0, limit).map((run) => (
            <QueueRow key={run.id} run={run} queue={queue} />
          ))}
        </ol>
        {rows.length > limit && (
          <Button onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
            Show more ({rows.length - limit} left)
          </Button>
        )}
      </div>
    </div>
  );
}

function QueueRow({ run, queue }: { run: Invocation; queue: Invocation[] }) {
  const at = queue.indexOf(run);
  const act = (method: "task.start" | "task.cancel" | "run.forget") => () =>
    void attempt(call(method, { run: run.id }));
  const moveBefore = (index: number) => () =>
    void attempt(call("task.move", { run: run.id, before: queue[Math.max(0, index)]?.id ?? null }));
  const needsUser = !run.waiting || run.waiting.reason === "blocked";
  return (
    <li aria-label={run.branch ?? undefined}>
      <div class="task-queue-text">
        <span class="truncate">{run.prompt.split("\n", 1)[0] || run.command}</span>
        <span class="field-hint">
          <span class="mono">{run.branch}</span> · {run.command} ·{" "}
          <span class={needsUser ? "field-error" : undefined}>
            {run.waiting?.text ?? messageOf(run.error)}
          </span>
        </span>
      </div>
      {run.waiting ? (
        <div class="row">
          <IconButton icon={ArrowUpToLine} label="Move to the front" onClick={moveBefore(0)} />
          <IconButton icon={ArrowUp} label="Move up" onClick={moveBefore(at - 1)} />
          <IconButton icon={ArrowDown} label="Move down" onClick={moveBefore(at + 2)} />
          <IconButton guarded icon={Play} label="Start now" onClick={act("task.start")} />
          <IconButton guarded icon={X} label="Cancel" onClick={act("task.cancel")} />
        </div>
      ) : (
        <div class="row">
          <IconButton guarded icon={RotateCw} label="Try again" onClick={act("task.start")} />
          <IconButton guarded icon={X} label="Forget" onClick={act("run.forget")} />
        </div>
      )}
    </li>
  );
}
