/** A patch as numbered lines, and runs as the groups in which they are reviewed. Pure. */
import type { Invocation } from "../../protocol/generated";

/** The runs of a fan-out, or one run alone. */
export interface Batch {
  id: string;
  runs: [Invocation, ...Invocation[]];
}

/** Newest first. */
export function batchesOf(runs: Iterable<Invocation>): Batch[] {
  const batches = new Map<string, Batch>();
  for (const run of [...runs].sort((a, b) => a.started_at - b.started_at)) {
    const id = run.group ?? run.id;
    const batch = batches.get(id);
    if (batch) batch.runs.push(run);
    else batches.set(id, { id, runs: [run] });
  }
  return [...batches.values()].reverse();
}

/** Once one of its runs is kept, the others need no look. */
export function awaitsReview({ runs }: Batch): boolean {
  const unseen = (run: Invocation) => run.outcome === "done" && run.changed_count && !run.reviewed;
  return runs.some(unseen) && !runs.some(({ kept }) => kept);
}

export function subjectOf({ prompt, command }: Invocation): string {
  return prompt.trim().split("\n")[0] || command;
}
