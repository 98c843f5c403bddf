/** The changes that a review pane shows, when they are not the live review itself. */
import { call, reachable, useStream } from "../../link";
import type { Changes, Invocation } from "../../protocol/generated";
import { useAsync } from "../../ui";
import type { Place } from "../../workspace/grouping";

/**
 * `review` is what Keep would land, `since` what changed after the user last looked, and `run`
 * what a run changed, as recorded. A number is a turn.
 */
export type ReviewScope = "review" | "since" | "uncommitted" | "run" | number;

interface ScopeInput {
  place: Place;
  run: Invocation | null;
  /** The terminal whose turns are listed. */
  terminal: string | null;
  /** The worktree's present tree, and the one that the user last looked at. */
  tree: string | undefined;
  lastTree: string | null;
  /** When the turn that is shown ended. Its changes are final only from then. */
  turnEnd: number | null | undefined;
}

export function useScopedChanges(scope: ReviewScope, input: ScopeInput) {
  const { place, run, terminal, tree, lastTree, turnEnd } = input;
  const where = { location: place.location, path: place.worktree };
  const uncommitted = useStream(
    place.location,
    "changes.watch",
    scope === "uncommitted" ? { ...where, since: "commit" } : null,
  );
  const read = async (): Promise<Changes | undefined> => {
    if (typeof scope === "number")
      return call("turn.changes", { terminal: terminal!, number: scope });
    if (scope === "run") return call("run.changes", { run: run!.id });
    if (scope !== "since") return undefined;
    return (await call("review.show", { ...where, run: run?.id, since: lastTree })).changes;
  };
  const { value, error, reload } = useAsync(
    async () => ({ scope, changes: await read() }),
    [scope, tree, lastTree, turnEnd, run, reachable(place.location)],
  );
  if (scope === "uncommitted") return uncommitted;
  return { value: value?.scope === scope ? value.changes : undefined, error, retry: reload };
}
