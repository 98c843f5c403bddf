/** What can be done to tasks. An entry's `hint` is also its key in the fleet view. */
import {
  ArrowUpToLine,
  Ban,
  GitCompareArrows,
  GitMerge,
  Moon,
  Play,
  SendHorizontal,
  Sun,
  Trash2,
  X,
} from "lucide-preact";
import { call } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { confirm, plural, prompt, toast, type MenuEntry, type MenuItem } from "../../ui";
import { closeTerminals, sleepTerminals, wakeTerminals } from "../../workspace/lifecycle";
import { isPhone } from "../../workspace/device";
import { openPage, openTerminal } from "../../workspace/navigation";
import { registeredMenuEntries } from "../../workspace/registry";
import { askKeep } from "../keep";
import { askToLand } from "../landing";
import type { FleetRow } from "./policy";
import { allRows } from "./state";

/** Opens what the task needs: its review if it has work to read, or else its terminal. */
export function openTask(row: FleetRow): void {
  const reviewable =
    row.place && (!row.terminal || (row.group === "review" && row.size?.changed_count));
  if (reviewable) review(row);
  else if (row.terminal) openTerminal(row.terminal.id, { focus: !isPhone.value });
  else toast(row.detail || "This task has not started.");
}

function review({ run, place }: FleetRow): void {
  openPage(
    "review",
    run ? { run: run.id } : { location: place!.location, worktree: place!.worktree },
  );
}

/** Calls `act` for each in turn. One that fails does not stop the rest. */
async function forEach(rows: readonly FleetRow[], act: (row: FleetRow) => Promise<unknown>) {
  const failures: string[] = [];
  for (const row of rows) {
    await act(row).catch((error: Error) => failures.push(`${row.title}: ${error.message}`));
  }
  if (!failures.length) return;
  throw new Error(failures[0] + (failures.length > 1 ? ` (and ${failures.length - 1} more)` : ""));
}

async function askPrompt(rows: readonly FleetRow[]): Promise<void> {
  const text = await prompt({
    title: rows.length > 1 ? `Prompt ${rows.length} agents` : `Prompt: ${rows[0]!.title}`,
    label: "Prompt",
    hint: "A busy agent gets it after its turn.",
    confirmLabel: "Send",
    multiline: true,
  });
  if (text?.trim()) await changeQueues(rows, (terminal) => call("queue.add", { terminal, text }));
}

/** Changes each agent's queue, and wakes those that sleep so that they get its prompts. */
async function changeQueues(rows: readonly FleetRow[], change: (id: string) => Promise<unknown>) {
  const asleep: Terminal[] = [];
  await forEach(rows, async ({ id, terminal }) => {
    await change(id);
    // The host itself wakes only an agent that Eco put to sleep.
    if (terminal?.state === "sleeping" && terminal.slept_by !== "eco") asleep.push(terminal);
  }).finally(() => wakeTerminals(asleep));
}

async function cancel(rows: readonly FleetRow[]): Promise<void> {
  const title = `Cancel ${plural(rows.length, "queued task")}?`;
  const items = rows.map((row) => row.title);
  if (!(await confirm({ title, items, confirmLabel: "Cancel them", danger: true }))) return;
  await forEach(rows, ({ run }) => call("task.cancel", { run: run!.id }));
}

async function moveToFront(rows: readonly FleetRow[]): Promise<void> {
  const first = allRows.value.find(
    ({ id, run }) => run?.waiting && rows.every((row) => row.id !== id),
  );
  if (first)
    await forEach(rows, ({ run }) => call("task.move", { run: run!.id, before: first.run!.id }));
}

function land(rows: readonly FleetRow[]): Promise<void> {
  const places = rows.map(({ place }) => place!);
  const first = places[0]!;
  if (rows.length === 1) return askKeep(first, { run: rows[0]!.run?.id });
  if (places.some(({ location, repo }) => location !== first.location || repo !== first.repo)) {
    throw new Error("Land the tasks of one project at a time.");
  }
  return askToLand(
    first,
    places.map(({ worktree }) => worktree),
  );
}

export function taskMenu(rows: readonly FleetRow[]): MenuEntry[] {
  /** An entry that acts on those of the rows to which it applies. */
  const entry = (
    item: Omit<MenuItem, "run">,
    applies: (row: FleetRow) => unknown,
    run: (some: FleetRow[]) => unknown,
  ): MenuEntry => {
    const some = rows.filter(applies);
    const label = item.label + (rows.length > 1 ? ` (${some.length})` : "");
    return some.length > 0 && { ...item, label, run: () => run(some) };
  };
  const terminals = (some: FleetRow[]) => some.map(({ terminal }) => terminal!);
  const single = rows.length === 1;
  const unstarted = ({ run }: FleetRow) => run && !run.worktree && !run.terminal;
  const neverStarted = (row: FleetRow) => unstarted(row) && row.run!.outcome === "failed";
  return [
    entry(
      { label: "Terminal", icon: Play, hint: "T" },
      ({ terminal }) => single && terminal,
      ([row]) => openTerminal(row!.id),
    ),
    entry(
      { label: "Review", icon: GitCompareArrows, hint: "V" },
      ({ place }) => single && place,
      ([row]) => review(row!),
    ),
    entry(
      { label: "Prompt…", icon: SendHorizontal, hint: "P" },
      ({ terminal }) => terminal?.agent ?? terminal?.last_agent_command,
      askPrompt,
    ),
    entry(
      { label: "Resume its prompts", icon: Play, hint: "R" },
      ({ state }) => state === "paused",
      (some) => changeQueues(some, (terminal) => call("queue.pause", { terminal, paused: false })),
    ),
    entry(
      { label: single ? "Keep…" : "Land…", icon: GitMerge, hint: "K" },
      ({ place, size, group }) => place && size?.changed_count && group !== "landed",
      land,
    ),
    entry(
      { label: "Start now", icon: Play, hint: "S" },
      (row) => row.run?.waiting ?? neverStarted(row),
      (some) => forEach(some, ({ run }) => call("task.start", { run: run!.id })),
    ),
    entry(
      { label: "Move to the front", icon: ArrowUpToLine },
      ({ run }) => run?.waiting,
      moveToFront,
    ),
    ...registeredMenuEntries("tasks", rows),
    entry(
      { label: "Sleep", icon: Moon, hint: "Z" },
      ({ terminal }) => terminal?.running,
      (some) => sleepTerminals(terminals(some)),
    ),
    entry(
      { label: "Wake", icon: Sun, hint: "W" },
      ({ terminal }) => terminal?.state === "sleeping",
      (some) => wakeTerminals(terminals(some)),
    ),
    entry(
      { label: "Cancel…", icon: Ban, hint: "C", danger: true },
      ({ run }) => run?.waiting,
      cancel,
    ),
    entry({ label: "Forget", icon: Trash2, danger: true }, neverStarted, (some) =>
      forEach(some, ({ run }) => call("run.forget", { run: run!.id })),
    ),
    entry(
      { label: "Close", icon: X, hint: "Delete", danger: true },
      ({ terminal }) => terminal,
      (some) => closeTerminals(terminals(some)),
    ),
  ];
}

/** Moves a queued task one place up or down. `queue` holds the queued tasks in their order. */
export function moveInQueue(row: FleetRow, queue: readonly FleetRow[], by: -1 | 1) {
  const at = queue.indexOf(row);
  if (at < 0 || !queue[at + by]) return;
  const before = queue[by < 0 ? at - 1 : at + 2]?.run!.id ?? null;
  return call("task.move", { run: row.run!.id, before });
}
