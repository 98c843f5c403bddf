/** Groups terminals by host, project and worktree, and lays the groups out as rows. Pure. */
import type { Terminal } from "../protocol/generated";
import { keyOf, type Group, type Grouping, type Project } from "../workspace/grouping";

interface Heading {
  key: string;
  depth: number;
  folded: boolean;
  /** All that are under it and pass the filter, folded or not. */
  terminals: Terminal[];
}

export type Row =
  | (Heading & { kind: "host"; location: string })
  | (Heading & { kind: "project"; project: Project })
  | (Heading & { kind: "worktree"; group: Group })
  | { kind: "terminal"; key: string; depth: number; terminal: Terminal };

interface RowOptions {
  /** Hosts get rows of their own only when there are several. */
  hosts: readonly string[];
  folded: ReadonlySet<string>;
  /** While there is a filter, nothing is folded and empty groups are left out. */
  filter: ((terminal: Terminal, group: Group) => boolean) | null;
}

export function rows({ groups, rootOf }: Grouping, { hosts, folded, filter }: RowOptions): Row[] {
  const locations = new Set([...groups.map(({ location }) => location), ...(filter ? [] : hosts)]);
  const showHosts = new Set([...locations, ...hosts]).size > 1;
  const result: Row[] = [];
  let open: (Row & Heading)[] = [];
  const heading = (key: string, depth: number) => {
    return { key, depth, folded: !filter && folded.has(key), terminals: [] };
  };
  const add = (row: Row) => open.some((above) => above.folded) || result.push(row);
  const enter = (row: Row & Heading) => {
    if (open[row.depth]?.key === row.key) return;
    open = open.slice(0, row.depth);
    add(row);
    open.push(row);
  };
  const enterHost = (location: string) =>
    showHosts && enter({ kind: "host", location, ...heading(keyOf("host", location), 0) });

  for (const each of groups) {
    const { location, place } = each;
    locations.delete(location);
    const shown = filter ? each.terminals.filter((one) => filter(one, each)) : each.terminals;
    if (filter && !shown.length) continue;
    let depth = Number(showHosts);
    enterHost(location);
    if (place) {
      const key = keyOf("project", location, place.repo);
      enter({ kind: "project", project: { location, repo: place.repo }, ...heading(key, depth++) });
    }
    const plainFolder = place && place.worktree === place.repo && place.branch === undefined;
    if (plainFolder) open = open.slice(0, depth);
    else enter({ kind: "worktree", group: each, ...heading(each.key, depth++) });
    for (const above of open) above.terminals.push(...shown);
    for (const terminal of shown) {
      const indent = Number(rootOf.has(terminal.id));
      add({ kind: "terminal", key: terminal.id, depth: depth + indent, terminal });
    }
  }
  locations.forEach(enterHost);
  return result;
}
