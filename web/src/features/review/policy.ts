/** Groups runs into the batches in which they are reviewed, and picks what is shown. Pure. */
import type { FileChange, Invocation } from "../../protocol/generated";
import { placeName, type Place } from "../../workspace/grouping";

/** How much of each object id a viewed mark stores. */
const FINGERPRINT_DIGITS = 16;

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

/** One column of the review page. It has no `place` if its run was outside a repository. */
export interface ReviewEntry {
  id: string;
  name: string;
  place: Place | null;
  run: Invocation | null;
  /** The terminal and the turn that a link asked for. */
  agent?: string;
  turn?: number;
}

export interface ReviewSelection {
  id: string;
  title: string;
  batch: RunBatch | null;
  entries: ReviewEntry[];
  params: Record<string, string>;
}

/** What the page's parameters name: a run with the rest of its batch, or a worktree. */
export function selectReview(
  params: Record<string, string>,
  batches: readonly RunBatch[],
  places: readonly Place[],
): ReviewSelection | undefined {
  const turn = Number(params.turn) || undefined;
  const batch = batches.find(({ runs }) => runs.some(({ id }) => id === params.run));
  if (batch) {
    const entries = batch.runs.map((run) => {
      const { id, location, repo, worktree, branch } = run;
      const place = repo && worktree ? { location, repo, worktree, branch } : null;
      return {
        id,
        name: branch ?? run.command,
        place,
        run,
        turn: id === params.run ? turn : undefined,
      };
    });
    return { id: batch.id, title: subjectOf(batch.runs[0]), batch, entries, params };
  }
  const { location, worktree } = params;
  if (!location || !worktree) return undefined;
  // A worktree that has been removed stays on screen, and its column says so.
  const known = places.find((each) => each.location === location && each.worktree === worktree);
  const place = known ?? { location, repo: worktree, worktree };
  const id = `${location}:${worktree}`;
  const entries = [{ id, name: placeName(place), place, run: null, agent: params.agent, turn }];
  return { id, title: worktree, batch: null, entries, params };
}

/** A review's key in the hub. In the main checkout, each run has a review of its own. */
export function readingKey({ location, repo, worktree }: Place, run: Invocation | null): string {
  return [location, worktree, ...(run && repo === worktree ? [run.id] : [])].join(":");
}

/** Identifies a file's change, so that a viewed mark lapses when the file changes again. */
export function fingerprintOf({ key }: FileChange): string {
  return key
    .split("-")
    .map((id) => id.slice(0, FINGERPRINT_DIGITS))
    .join("-");
}
