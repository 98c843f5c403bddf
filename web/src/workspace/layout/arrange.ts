/** Layout changes that also decide which terminal is active afterwards. */
import type { Layout, Terminal } from "../../protocol/generated";
import { updateTerminal } from "../edits";
import { newTerminal } from "../lifecycle";
import { dockedId, mode, openTerminal } from "../navigation";
import { until } from "../signals";
import { changeFloat, gather } from "./policy";
import { editLayout, rootOf, roots } from "./store";

/** Put a terminal somewhere else. A child leaves its parent's sub-panel first. */
export async function move(id: string, edit: (layout: Layout) => Layout): Promise<void> {
  if (roots.value.has(id)) {
    if (!(await updateTerminal(id, { parent_id: null }))) return;
    await until(() => !roots.value.has(id));
  }
  editLayout(edit);
  openTerminal(id);
}

export function newChild({ id, location, cwd, lifetime }: Terminal): Promise<string> {
  return newTerminal({ location, cwd, lifetime, parent_id: rootOf(id) });
}

export function showTogether(all: readonly Terminal[]): void {
  const ids = [...new Set(all.map(({ id }) => rootOf(id)))];
  mode.value = "tabs";
  editLayout((last) => gather(last, ids));
  openTerminal(ids[0]!);
}

export function hideFloat(): void {
  editLayout((last) => changeFloat(last, { open: false }));
  if (dockedId.value) openTerminal(dockedId.value);
}
