/** The live state of the open projects' worktrees. */
import { collection } from "../link";
import type { PullRequestState, WorktreeState } from "../protocol/generated";
import type { Place } from "./grouping";

export type WorktreeRef = Pick<Place, "location" | "worktree">;

export function worktreeState({ location, worktree }: WorktreeRef): WorktreeState | undefined {
  return collection("worktree_states").value.get(`${location}:${worktree}`);
}

export function pullRequestOf({ location, worktree }: WorktreeRef): PullRequestState | undefined {
  return collection("pull_requests").value.get(`${location}:${worktree}`);
}
