/** The context menus of the sidebar's rows. */
import { Copy, ListChecks, Plus } from "lucide-preact";
import { collection } from "../link";
import { terminalMenu } from "../operations/operations";
import type { Terminal } from "../protocol/generated";
import { copyText, plural, type MenuEntry } from "../ui";
import type { Place } from "../workspace/grouping";
import { newTerminal } from "../workspace/lifecycle";
import { registeredMenuEntries } from "../workspace/registry";
import type { SidebarRow } from "./policy";
import { select, selected, selectedIds } from "./state";

type HeadingRowData = Exclude<SidebarRow, { kind: "terminal" }>;

function folderOf(row: HeadingRowData): { location: string; cwd: string | undefined } {
  if (row.kind === "project") return { location: row.project.location, cwd: row.project.repo };
  const location = row.kind === "host" ? row.location : row.group.location;
  const place = row.kind === "worktree" ? row.group.place : null;
  return {
    location,
    cwd: place?.worktree ?? collection("hosts").value.get(location)?.home ?? undefined,
  };
}

export function newTerminalIn(row: HeadingRowData): Promise<string> {
  return newTerminal(folderOf(row));
}

/** The terminals that a row's menu acts on: the whole selection, if the row is part of it. */
export function targetsOf(row: SidebarRow): readonly Terminal[] {
  if (row.kind !== "terminal") return [];
  return selectedIds.value.has(row.key) ? selected.value : [row.terminal];
}

function registered(row: HeadingRowData): MenuEntry[] {
  if (row.kind === "host") return registeredMenuEntries("host", row);
  if (row.kind === "project") return registeredMenuEntries("project", row.project);
  return row.group.place ? registeredMenuEntries("worktree", row.group.place) : [];
}

/** What a row that stands for a whole worktree offers beyond its terminal's menu. */
function worktreeEntries(place: Place): MenuEntry[] {
  const { location, worktree: cwd } = place;
  return [
    "separator",
    { label: "New terminal here", icon: Plus, run: () => newTerminal({ location, cwd }) },
    { label: "Copy path", icon: Copy, run: () => copyText(cwd) },
    ...registeredMenuEntries("worktree", place),
  ];
}

export function rowMenu(row: SidebarRow): MenuEntry[] {
  if (row.kind === "terminal") {
    const targets = targetsOf(row);
    const place = targets.length === 1 && row.group?.place;
    return [...terminalMenu(targets), ...(place ? worktreeEntries(place) : [])];
  }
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
