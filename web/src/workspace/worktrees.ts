/** The live state of the open projects' worktrees. */
import { collection } from "../link";
import type { WorktreeState } from "../protocol/generated";
import type { Place } from "./grouping";

export function worktreeState({ location, worktree }: Place): WorktreeState | undefined {
  return collection("worktree_states").value.get(`${location}:${worktree}`);
}
