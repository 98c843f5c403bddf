/** Turns the groups of terminals into the sidebar's rows. Pure. */
import type { Terminal } from "../protocol/generated";
import {
  groupKey,
  type Grouping,
  type ProjectRef,
  type TerminalGroup,
} from "../workspace/grouping";

interface Heading {
  key: string;
  depth: number;
  folded: boolean;
  /** The terminals under this heading that pass the filter, even if it is folded. */
  terminals: Terminal[];
}

export type SidebarRow =
  | (Heading & { kind: "host"; location: string })
  | (Heading & { kind: "project"; project: ProjectRef })
  | (Heading & { kind: "worktree"; group: TerminalGroup })
  | {
      kind: "terminal";
      key: string;
      depth: number;
      terminal: Terminal;
      /** Set if this row stands for a whole worktree, whose only terminal this is. */
      group?: TerminalGroup;
    };

interface RowOptions {
  /** Hosts get rows of their own only when there are several. */
  hosts: readonly string[];
  folded: ReadonlySet<string>;
  /** While there is a filter, nothing is folded and empty groups are left out. */
  filter: ((terminal: Terminal, group: TerminalGroup) => boolean) | null;
}

export function buildRows(
  { groups, rootOf }: Grouping,
  { hosts, folded, filter }: RowOptions,
): SidebarRow[] {
  const locations = new Set([...groups.map(({ location }) => location), ...(filter ? [] : hosts)]);
  const showHosts = new Set([...locations, ...hosts]).size > 1;
  const result: SidebarRow[] = [];
  let open: (SidebarRow & Heading)[] = [];
  const heading = (key: string, depth: number) => {
    return { key, depth, folded: !filter && folded.has(key), terminals: [] };
  };
  const add = (row: SidebarRow) => open.some((above) => above.folded) || result.push(row);
  const enter = (row: SidebarRow & Heading) => {
    if (open[row.depth]?.key === row.key) return;
    open = open.slice(0, row.depth);
    add(row);
    open.push(row);
  };
  const enterHost = (location: string) =>
    showHosts && enter({ kind: "host", location, ...heading(groupKey("host", location), 0) });

  for (const each of groups) {
    const { location, place } = each;
    locations.delete(location);
    const shown = filter ? each.terminals.filter((one) => filter(one, each)) : each.terminals;
    if (filter && !shown.length) continue;
    let depth = Number(showHosts);
    enterHost(location);
    if (place) {
      const key = groupKey("project", location, place.repo);
      enter({ kind: "project", project: { location, repo: place.repo }, ...heading(key, depth++) });
    }
    const plainFolder = place && place.worktree === place.repo && place.branch === undefined;
    const alone = !!place && place.worktree !== place.repo && each.terminals.length === 1;
    if (plainFolder || alone) open = open.slice(0, depth);
    else enter({ kind: "worktree", group: each, ...heading(each.key, depth++) });
    for (const above of open) above.terminals.push(...shown);
    for (const terminal of shown) {
      const indent = Number(rootOf.has(terminal.id));
      add({
        kind: "terminal",
        key: terminal.id,
        depth: depth + indent,
        terminal,
        group: alone ? each : undefined,
      });
    }
  }
  locations.forEach(enterHost);
  return result;
}
