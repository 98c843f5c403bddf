/** The fleet view's rows, and how they are sorted, filtered and selected. */
import { computed, signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { collection, terminals } from "../../link";
import type { HostResources } from "../../protocol/generated";
import { useResources } from "../../workspace/resources";
import { fleetLines, fleetRows, type FleetRow } from "./policy";

const samples = signal<readonly HostResources[]>([]);

export function resourcesOf({ id, terminal }: FleetRow) {
  return samples.value.find(({ location }) => location === terminal?.location)?.terminals[id];
}

/** Samples memory while it is mounted. It draws nothing, so a sample redraws only the cells. */
export function ResourceSampler(): null {
  const hosts = useResources();
  // `useEffect` would ask the browser for a frame, even if no cell changes.
  useLayoutEffect(() => void (samples.value = hosts));
  return null;
}

const SORT_VALUES = {
  State: ({ state }) => state,
  Task: ({ title }) => title.toLowerCase(),
  Diff: ({ size }) => -((size?.insertions ?? 0) + (size?.deletions ?? 0)),
  Tokens: ({ tokens }) => -tokens,
  Memory: (row) => -(resourcesOf(row)?.memory_bytes ?? 0),
  Age: ({ startedAt }) => -startedAt,
} satisfies Record<string, (row: FleetRow) => string | number>;
export type SortColumn = keyof typeof SORT_VALUES;

/** Null is the usual order. Text sorts from A, and numbers from the largest or newest. */
export const sort = signal<{ column: SortColumn; reversed: boolean } | null>(null);
export const filter = signal("");
export const selectedIds = signal<ReadonlySet<string>>(new Set());
/** The id of the line that the cursor is on. The cursor follows a task into another group. */
export const cursorId = signal<string | null>(null);

export const allRows = computed(() =>
  fleetRows({
    terminals: terminals.value,
    runs: collection("runs").value.values(),
    questions: new Map(
      [...collection("notices").value.values()]
        .filter(({ kind }) => kind === "question")
        .map(({ terminal, text }) => [terminal, text]),
    ),
    worktrees: collection("worktree_states").value,
    pullRequests: collection("pull_requests").value,
  }),
);

export const lines = computed(() => {
  if (!sort.value) return fleetLines(allRows.value, filter.value);
  const valueOf = SORT_VALUES[sort.value.column];
  const sign = sort.value.reversed ? -1 : 1;
  const sorted = allRows.value.toSorted(
    (a, b) => sign * (Number(valueOf(a) > valueOf(b)) - Number(valueOf(a) < valueOf(b))),
  );
  return fleetLines(sorted, filter.value);
});

/** Sorts by a column, then reverses it, and then goes back to the usual order. */
export function sortBy(column: SortColumn): void {
  const last = sort.value;
  if (last?.column !== column) sort.value = { column, reversed: false };
  else sort.value = last.reversed ? null : { column, reversed: true };
}

/** Selects the rows, or unselects them if all are selected. */
export function toggleSelected(rows: readonly FleetRow[]): void {
  const ids = new Set(selectedIds.value);
  const change = rows.every(({ id }) => ids.has(id)) ? "delete" : "add";
  for (const { id } of rows) ids[change](id);
  selectedIds.value = ids;
}
