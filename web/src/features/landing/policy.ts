/** Which worktrees can land, and how a landing's progress is put in words. Pure. */
import type { Invocation, Landing, LandingItem, WorktreeState } from "../../protocol/generated";

export interface Candidate {
  state: WorktreeState;
  /** Its latest run. */
  run: Invocation | undefined;
  /** Whether it is ticked at first. */
  suggested: boolean;
}

/**
 * A project's worktrees that hold work, oldest first. A reviewed one is suggested, but of a fan-out
 * only the first, since its runs are rivals, and none if one of them has been kept.
 */
export function candidatesOf(states: WorktreeState[], runs: Invocation[]): Candidate[] {
  const latest = new Map<string, Invocation>();
  for (const run of runs.toSorted((a, b) => a.started_at - b.started_at)) {
    latest.set(`${run.location}:${run.worktree}`, run);
  }
  const decided = new Set(runs.filter(({ kept }) => kept).map(({ group }) => group));
  return states
    .filter(({ base, branch, changed_count }) => base && branch && changed_count)
    .map((state) => ({ state, run: latest.get(`${state.location}:${state.path}`) }))
    .sort((a, b) => (a.run?.started_at ?? Infinity) - (b.run?.started_at ?? Infinity) || 0)
    .map(({ state, run }) => {
      const suggested = !!run?.reviewed && !run.kept && !(run.group && decided.has(run.group));
      if (suggested) decided.add(run.group);
      return { state, run, suggested };
    });
}

export function describeItem({ state, target, reason, check }: LandingItem): string {
  return {
    waiting: "Waiting",
    checking: `Checking on top of ${target}`,
    merging: `Merging into ${target}`,
    landed: `Landed in ${target}, ${check ? "after its check passed" : "without a check"}`,
    unchanged: "Nothing to land",
    set_aside: `Set aside: ${reason}`,
  }[state];
}

export function describeLanding({ items, ended_at }: Landing): string {
  const count = (...states: string[]) => items.filter(({ state }) => states.includes(state)).length;
  if (!ended_at) {
    const next = Math.min(items.length, count("landed", "unchanged", "set_aside") + 1);
    return `Landing ${next} of ${items.length}`;
  }
  const aside = count("set_aside") ? `, and set ${count("set_aside")} aside` : "";
  return `Landed ${count("landed")} of ${items.length}${aside}`;
}
