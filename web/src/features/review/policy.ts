/** Groups runs into the batches in which they are reviewed. Pure. */
import type { Invocation } from "../../protocol/generated";

/** The runs of a fan-out, or one run alone. */
export interface RunBatch {
  id: string;
  runs: [Invocation, ...Invocation[]];
}

/** Groups runs into batches, newest first. */
export function batchesOf(runs: Iterable<Invocation>): RunBatch[] {
  const batches = new Map<string, RunBatch>();
  for (const run of [...runs].sort((a, b) => a.started_at - b.started_at)) {
    const id = run.group ?? run.id;
    const batch = batches.get(id);
    if (batch) batch.runs.push(run);
    else batches.set(id, { id, runs: [run] });
  }
  return [...batches.values()].reverse();
}

/** True if a finished run has unreviewed changes, and no run of the batch has been kept. */
export function awaitsReview({ runs }: RunBatch): boolean {
  const unseen = (run: Invocation) => run.outcome === "done" && run.changed_count && !run.reviewed;
  return runs.some(unseen) && !runs.some(({ kept }) => kept);
}

export function subjectOf({ prompt, command }: Invocation): string {
  return prompt.trim().split("\n")[0] || command;
}
