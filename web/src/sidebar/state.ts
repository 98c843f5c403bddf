/** The sidebar's rows, its filter and its selection. */
import { computed, signal } from "@preact/signals";
import { collection } from "../link";
import type { Terminal } from "../protocol/generated";
import { folderLabel, grouping, orderedTerminals, unreadIds } from "../workspace/derived";
import { lastCommand, statusOf, terminalLabel } from "../workspace/describe";
import { editLayout, layout } from "../workspace/layout/store";
import { buildRows } from "./policy";

export const filterText = signal("");
export const selectedIds = signal<ReadonlySet<string>>(new Set());

export const selected = computed(() =>
  selectedIds.value.size
    ? orderedTerminals.value.filter(({ id }) => selectedIds.value.has(id))
    : [],
);

function filterableText(terminal: Terminal): string {
  const { kind, text } = statusOf(terminal);
  const { intent, agent, lifetime, pr } = terminal;
  const marks = [unreadIds.value.has(terminal.id) && "unread", pr && `#${pr.number}`];
  const words = [
    terminalLabel(terminal),
    folderLabel(terminal),
    intent,
    lastCommand(terminal),
    agent?.name,
    kind,
    text,
    lifetime,
  ];
  return [...words, ...marks].filter(Boolean).join(" ").toLowerCase();
}

export const rows = computed(() => {
  const words = filterText.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (terminal: Terminal) => {
    const text = filterableText(terminal);
    return words.every((word) => text.includes(word));
  };
  return buildRows(grouping.value, {
    hosts: [...collection("hosts").value.keys()],
    folded: new Set(layout.value.folded),
    filter: words.length ? matches : null,
  });
});

export function fold(key: string, folded: boolean): void {
  editLayout((last) => {
    const others = last.folded.filter((other) => other !== key);
    return { ...last, folded: folded ? [...others, key] : others };
  });
}

export function select(ids: Iterable<string>): void {
  selectedIds.value = new Set(ids);
}

export function toggleSelected(id: string): void {
  const ids = new Set(selectedIds.value);
  if (!ids.delete(id)) ids.add(id);
  selectedIds.value = ids;
}

/** Select the terminals from one row to another, both included. */
export function selectBetween(from: number, to: number): void {
  const between = rows.value.slice(Math.min(from, to), Math.max(from, to) + 1);
  select(between.flatMap((row) => (row.kind === "terminal" ? row.key : [])));
}
