/** What the sidebar's rows offer. */
import { Copy, ListChecks, Plus } from "lucide-preact";
import { collection } from "../link";
import { terminalMenu } from "../operations/operations";
import type { Terminal } from "../protocol/generated";
import { copyText, plural, type MenuEntry } from "../ui";
import { newTerminal } from "../workspace/lifecycle";
import { registeredEntries } from "../workspace/registry";
import type { Row } from "./policy";
import { select, selected, selectedIds } from "./state";

type Heading = Exclude<Row, { kind: "terminal" }>;

function folderOf(row: Heading): { location: string; cwd: string | undefined } {
  if (row.kind === "project") return { location: row.project.location, cwd: row.project.repo };
  const location = row.kind === "host" ? row.location : row.group.location;
  const place = row.kind === "worktree" ? row.group.place : null;
  return {
    location,
    cwd: place?.worktree ?? collection("hosts").value.get(location)?.home ?? undefined,
  };
}

export function newTerminalIn(row: Heading): Promise<string> {
  return newTerminal(folderOf(row));
}

/** A selected row stands for the whole selection. */
export function targetsOf(row: Row): readonly Terminal[] {
  if (row.kind !== "terminal") return [];
  return selectedIds.value.has(row.key) ? selected.value : [row.terminal];
}

function registered(row: Heading): MenuEntry[] {
  if (row.kind === "host") return registeredEntries("host", row);
  if (row.kind === "project") return registeredEntries("project", row.project);
  return row.group.place ? registeredEntries("worktree", row.group.place) : [];
}

export function rowMenu(row: Row): MenuEntry[] {
  if (row.kind === "terminal") return terminalMenu(targetsOf(row));
  const { cwd } = folderOf(row);
  return [
    { label: "New terminal here", icon: Plus, run: () => newTerminalIn(row) },
    row.terminals.length > 0 && {
      label: `Select ${plural(row.terminals.length, "terminal")}`,
      icon: ListChecks,
      run: () => select(row.terminals.map(({ id }) => id)),
    },
    !!cwd && row.kind !== "host" && { label: "Copy path", icon: Copy, run: () => copyText(cwd) },
    "separator",
    ...registered(row),
  ];
}
