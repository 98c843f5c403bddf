/** The live state of the open projects' worktrees. */
import { call, collection } from "../link";
import type { PullRequestState, WorktreeState } from "../protocol/generated";
import { toast } from "../ui";
import { placeName, type Place } from "./grouping";

export type WorktreeRef = Pick<Place, "location" | "worktree">;

export function worktreeState({ location, worktree }: WorktreeRef): WorktreeState | undefined {
  return collection("worktree_states").value.get(`${location}:${worktree}`);
}

export function pullRequestOf({ location, worktree }: WorktreeRef): PullRequestState | undefined {
  return collection("pull_requests").value.get(`${location}:${worktree}`);
}

export async function askToResolve(place: Place): Promise<void> {
  await call("worktree.resolve", { location: place.location, path: place.worktree });
  toast(`Asked the agent in ${placeName(place)} to resolve the conflicts.`, { tone: "ok" });
}
