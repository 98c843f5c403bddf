/** The layout that the hub keeps, with this page's edits shown before they have been stored. */
import { batch, computed, signal } from "@preact/signals";
import { call, collection, connection, LinkError, terminal } from "../../link";
import type { Layout } from "../../protocol/generated";
import { attempt } from "../../ui";
import { rootsOf } from "../grouping";
import { until } from "../signals";
import { complete, EMPTY_LAYOUT, minimal } from "./policy";

type Edit = (layout: Layout) => Layout;

const stored = computed(() => collection("layout").value.get("current") ?? EMPTY_LAYOUT);
const sent = signal<Layout | null>(null);
const waiting = signal<readonly Edit[]>([]);
let saving = false;

const authored = computed(() => [...collection("authored").value.values()]);

/** For each child, the terminal in whose sub-panel it shows. */
export const roots = computed(() => rootsOf(authored.value));

/** The terminal that has a pane in the layout for `id`: its topmost parent, or else itself. */
export const rootOf = (id: string) => roots.value.get(id) ?? id;

const tabbable = computed(() => {
  const parents = authored.value.filter(({ id }) => !roots.value.has(id));
  return new Map(parents.map(({ id, created_at }) => [id, created_at]));
});

export const layout = computed(() => {
  const base =
    sent.value && sent.value.revision > stored.value.revision ? sent.value : stored.value;
  const whole = (partial: Layout) => complete(partial, tabbable.value);
  return waiting.value.reduce((last, edit) => whole(edit(last)), whole(base));
});

export function editLayout(edit: Edit): void {
  waiting.value = [...waiting.peek(), edit];
  if (!saving) void attempt(save);
}

/** If another page stored a layout first, the edits are made again on top of that one. */
async function save(): Promise<void> {
  saving = true;
  try {
    while (waiting.value.length) {
      const edits = waiting.value;
      const next = {
        ...minimal(layout.value, tabbable.value),
        revision: stored.value.revision + 1,
      };
      batch(() => ((sent.value = next), (waiting.value = [])));
      try {
        await call("layout.set", { layout: next });
      } catch (error) {
        if (!(error instanceof LinkError && error.code === "conflict")) throw error;
        batch(() => ((sent.value = null), (waiting.value = [...edits, ...waiting.value])));
      }
      // A hub that is killed just now may come back without it.
      await until(() => stored.value.revision >= next.revision || connection.value !== "online");
    }
  } finally {
    saving = false;
    batch(() => ((sent.value = null), (waiting.value = [])));
  }
}

/** Oldest first. */
export function childrenOf(parent: string): string[] {
  const born = (id: string) => terminal(id).peek()?.created_at ?? 0;
  const ids = [...roots.value].filter(([, root]) => root === parent).map(([id]) => id);
  return ids.sort((a, b) => born(a) - born(b));
}
