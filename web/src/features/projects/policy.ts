/** What to say about a worktree's state. Pure. */
import type { WorktreeState } from "../../protocol/generated";

const MAX_NAMED = 5;

export function someOf(names: readonly string[]): string {
  const rest = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function describeBehind({ behind, target }: WorktreeState): string | null {
  return behind ? `${behind} ${behind === 1 ? "commit" : "commits"} behind ${target}` : null;
}

export function describeConflicts({ conflicts, unresolved, target }: WorktreeState): string | null {
  if (unresolved.length) return `Unresolved conflicts in ${someOf(unresolved)}`;
  return conflicts.length ? `Conflicts with ${target} in ${someOf(conflicts)}` : null;
}

/** Rivals of one fan-out are left out, since only one of them is meant to be kept. */
export function describeCollisions({ collides }: WorktreeState): string | null {
  const others = collides
    .filter(({ rival }) => !rival)
    .map(({ branch, worktree, paths }) => `${branch ?? worktree} in ${someOf(paths)}`);
  return others.length ? `Would conflict with ${others.join("; with ")}` : null;
}
