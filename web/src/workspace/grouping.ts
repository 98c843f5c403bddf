/** Groups terminals by host, project and worktree. Pure. */
import type { Invocation, Terminal } from "../protocol/generated";
import { baseName } from "../ui/format";

export interface ProjectRef {
  location: string;
  /** The main worktree's folder, or a plain folder. */
  repo: string;
}

/** A worktree of a project, or a plain folder that was opened as a project. */
export interface Place extends ProjectRef {
  worktree: string;
  branch?: string | null;
}

/** A run with its terminal, or one of the two alone. A queued run has no place yet. */
export interface Task {
  run: Invocation | null;
  terminal: Terminal | null;
  place: Place | null;
}

/** The terminals of one worktree. With no `place`, those of a host that are in no project. */
export interface TerminalGroup {
  key: string;
  location: string;
  place: Place | null;
  /** Oldest first, with children straight after their parent. */
  terminals: Terminal[];
}

export interface Grouping {
  /** In the sidebar's order. */
  groups: TerminalGroup[];
  groupOf: Map<string, TerminalGroup>;
  /** For each child, the terminal in whose sub-panel it shows. */
  rootOf: Map<string, string>;
}

export const groupKey = (...parts: string[]) => JSON.stringify(parts);
const byName = new Intl.Collator("en", { numeric: true }).compare;

export function placeName(place: Place): string {
  return place.branch ?? baseName(place.worktree);
}

/** Maps each child to its topmost ancestor. A terminal whose parents form a cycle is no child. */
export function rootsOf(
  terminals: readonly Pick<Terminal, "id" | "parent_id">[],
): Map<string, string> {
  const parents = new Map(terminals.map(({ id, parent_id }) => [id, parent_id]));
  const roots = new Map<string, string>();
  for (const { id, parent_id } of terminals) {
    if (!parent_id) continue;
    const ancestry = [id];
    let above: string | null | undefined = parent_id;
    for (; above && parents.has(above) && !ancestry.includes(above); above = parents.get(above)) {
      ancestry.push(above);
    }
    const circular = !!above && ancestry.includes(above);
    if (ancestry.length > 1 && !circular) roots.set(id, ancestry.at(-1)!);
  }
  return roots;
}

function compareGroups(a: TerminalGroup, b: TerminalGroup): number {
  const main = ({ place }: TerminalGroup) => Number(place!.worktree === place!.repo);
  if (a.location !== b.location) {
    const local = Number(b.location === "local") - Number(a.location === "local");
    return local || byName(a.location, b.location);
  }
  if (!a.place || !b.place) return a.place ? -1 : 1;
  return (
    byName(baseName(a.place.repo), baseName(b.place.repo)) ||
    byName(a.place.repo, b.place.repo) ||
    main(b) - main(a) ||
    byName(a.place.worktree, b.place.worktree)
  );
}

export function groupTerminals(terminals: readonly Terminal[], places: readonly Place[]): Grouping {
  const groups = new Map<string, TerminalGroup>();
  const groupFor = (location: string, place: Place | null): TerminalGroup => {
    const key = groupKey("worktree", location, place?.worktree ?? "");
    const found = groups.get(key) ?? { key, location, place, terminals: [] };
    return groups.set(key, found).get(key)!;
  };
  const groupContaining = ({ location, cwd }: Terminal): TerminalGroup => {
    for (let path = cwd ?? ""; path.includes("/"); path = path.slice(0, path.lastIndexOf("/"))) {
      const found = groups.get(groupKey("worktree", location, path));
      if (found) return found;
    }
    return groupFor(location, null);
  };

  // The first `place` given for a worktree is kept, so the freshest source of its branch goes
  // first: running terminals, then the projects' lists of worktrees, then terminals that have
  // stopped.
  for (const { git, location, running } of terminals) {
    if (git && running) groupFor(location, { location, ...git });
  }
  for (const place of places) groupFor(place.location, place);
  for (const { git, location } of terminals) if (git) groupFor(location, { location, ...git });

  const rootOf = rootsOf(terminals);
  const families = new Map<string, Terminal[]>();
  const oldestFirst = terminals.toSorted((a, b) => a.created_at - b.created_at);
  for (const terminal of oldestFirst) {
    if (!rootOf.has(terminal.id)) families.set(terminal.id, [terminal]);
  }
  for (const terminal of oldestFirst) families.get(rootOf.get(terminal.id) ?? "")?.push(terminal);

  const groupOf = new Map<string, TerminalGroup>();
  for (const family of families.values()) {
    const { git, location } = family[0]!;
    const home = git ? groupFor(location, { location, ...git }) : groupContaining(family[0]!);
    home.terminals.push(...family);
    for (const { id } of family) groupOf.set(id, home);
  }
  return { groups: [...groups.values()].sort(compareGroups), groupOf, rootOf };
}
