/** The latest check of each worktree, and what it says about the files on screen. */
import { collection } from "../link";
import type { Check } from "../protocol/generated";
import type { Place } from "./grouping";

export type CheckPlace = Pick<Place, "location" | "worktree">;
export type CheckStatus = Check["state"] | "stale";

export function checkOf({ location, worktree }: CheckPlace): Check | undefined {
  return collection("checks").value.get(`${location}:${worktree}`);
}

/** Give the `tree` that is on screen, if there is one. Otherwise the hub's knowledge counts. */
export function checkStatus(check: Check, tree?: string | null): CheckStatus {
  const hasResult = check.state === "passing" || check.state === "failing";
  return hasResult && (tree ? tree !== check.tree : check.stale) ? "stale" : check.state;
}

export function describeCheck(check: Check, status = checkStatus(check)): string {
  const past = check.state === "passing" ? "passed" : "failed";
  return {
    running: check.tree ? "The check is running" : "The check is waiting for its turn",
    passing: "The check passed",
    failing: `The check failed: ${check.summary}`,
    stale: `The check ${past}, but files have changed since`,
    untrusted: "The check did not run, because the repository is not trusted",
    stopped: `The check has no result. ${check.summary}`,
  }[status];
}
