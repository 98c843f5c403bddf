/** The layout, which the hub stores. This page's edits show at once and are saved afterwards. */
import { batch, computed, signal } from "@preact/signals";
import { call, collection, connection, LinkError, terminal } from "../../link";
import type { Layout } from "../../protocol/generated";
import { attempt } from "../../ui";
import { rootsOf } from "../grouping";
import { waitUntil } from "../signals";
import { EMPTY_LAYOUT, withImpliedTabs, withoutImpliedTabs } from "./policy";

type Edit = (layout: Layout) => Layout;

const storedLayout = computed(() => collection("layout").value.get("current") ?? EMPTY_LAYOUT);
const sentLayout = signal<Layout | null>(null);
const pendingEdits = signal<readonly Edit[]>([]);
let saving = false;

const authored = computed(() => [...collection("authored").value.values()]);

/** For each child, the terminal in whose sub-panel it shows. */
export const rootOfChild = computed(() => rootsOf(authored.value));

/** The terminal that has a pane in the layout for `id`: its topmost parent, or else itself. */
export const rootOf = (id: string) => rootOfChild.value.get(id) ?? id;

const creationTimes = computed(() => {
  const parents = authored.value.filter(({ id }) => !rootOfChild.value.has(id));
  return new Map(parents.map(({ id, created_at }) => [id, created_at]));
});

export const layout = computed(() => {
  const base =
    sentLayout.value && sentLayout.value.revision > storedLayout.value.revision
      ? sentLayout.value
      : storedLayout.value;
  const whole = (partial: Layout) => withImpliedTabs(partial, creationTimes.value);
  return pendingEdits.value.reduce((last, edit) => whole(edit(last)), whole(base));
});

export function editLayout(edit: Edit): void {
  pendingEdits.value = [...pendingEdits.peek(), edit];
  if (!saving) void attempt(save);
}

/** Saves the pending edits. If another page saved first, they are applied again to its layout. */
async function save(): Promise<void> {
  saving = true;
  try {
    while (pendingEdits.value.length) {
      const edits = pendingEdits.value;
      const next = {
        ...withoutImpliedTabs(layout.value, creationTimes.value),
        revision: storedLayout.value.revision + 1,
      };
      batch(() => ((sentLayout.value = next), (pendingEdits.value = [])));
      try {
        await call("layout.set", { layout: next });
      } catch (error) {
        if (!(error instanceof LinkError && error.code === "conflict")) throw error;
        batch(
          () => (
            (sentLayout.value = null),
            (pendingEdits.value = [...edits, ...pendingEdits.value])
          ),
        );
      }
      // Stop waiting if the connection drops: a hub that was killed may never report this revision.
      await waitUntil(
        () => storedLayout.value.revision >= next.revision || connection.value !== "online",
      );
    }
  } finally {
    saving = false;
    batch(() => ((sentLayout.value = null), (pendingEdits.value = [])));
  }
}

/** The ids of the terminals in the sub-panel of `parent`, oldest first. */
export function childrenOf(parent: string): string[] {
  const createdAt = (id: string) => terminal(id).peek()?.created_at ?? 0;
  const ids = [...rootOfChild.value].filter(([, root]) => root === parent).map(([id]) => id);
  return ids.sort((a, b) => createdAt(a) - createdAt(b));
}
