/** The part of the Keep dialog that removes the worktrees of a fan-out afterwards. */
import { call, collection, terminal } from "../../link";
import type { Removal } from "../../protocol/generated";
import { baseName, Checkbox } from "../../ui";
import type { Place } from "../../workspace/grouping";
import { RemovalLosses } from "../projects";

/** What removing each worktree of the fan-out would lose, this one included. */
export async function loadRemovals({ location, repo, worktree }: Place): Promise<Removal[]> {
  const runs = [...collection("runs").peek().values()].filter((run) => run.location === location);
  const group = runs.findLast((run) => run.worktree === worktree && run.group)?.group;
  const rivals = runs.flatMap((run) => (group && run.group === group && run.worktree) || []);
  const linked = [...new Set([...rivals, worktree])].filter((path) => path !== repo);
  const checked = await Promise.allSettled(
    linked.map((path) => call("worktree.check_removal", { location, path })),
  );
  // A worktree whose check fails is left out. Usually it has been removed already.
  return checked.flatMap((one) => (one.status === "fulfilled" ? one.value : []));
}

/** A worktree whose agent is working or asking is removed only if the user ticks it. */
export function isAtWork({ terminals }: Removal): boolean {
  const states = terminals.map((id) => terminal(id).peek()?.agent?.state);
  return states.includes("working") || states.includes("waiting");
}

interface Props {
  own: string;
  offered: Removal[];
  value: Removal[];
  onValue: (chosen: Removal[]) => void;
}

export function RemovalChoices({ own, offered, value, onValue }: Props) {
  if (!offered.length) return null;
  return (
    <div role="group" aria-label="Worktrees to remove">
      <p class="field-label">Remove these worktrees afterwards. Their branches stay.</p>
      {offered.map((removal) => {
        const isOwn = removal.worktree === own;
        const others = value.filter((each) => each !== removal);
        return (
          <div key={removal.worktree}>
            <Checkbox
              label={isOwn ? "This one" : (removal.branch ?? baseName(removal.worktree))}
              value={value.includes(removal)}
              onValue={(wanted) => onValue(wanted ? [...others, removal] : others)}
            />
            {value.includes(removal) && (
              <RemovalLosses removal={isOwn ? { ...removal, changed: [] } : removal} />
            )}
          </div>
        );
      })}
    </div>
  );
}
