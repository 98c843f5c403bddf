/** Layout changes that also decide which terminal is active afterwards. */
import type { Layout, Terminal } from "../../protocol/generated";
import { updateTerminal } from "../edits";
import { newTerminal } from "../lifecycle";
import { dockedId, openTerminal, viewMode } from "../navigation";
import { waitUntil } from "../signals";
import { arrangeInGrid, changeFloat } from "./policy";
import { editLayout, rootOf, rootOfChild } from "./store";

/** Applies an edit that moves a terminal, and opens it. A child first leaves its parent. */
export async function moveTerminal(id: string, edit: (layout: Layout) => Layout): Promise<void> {
  if (rootOfChild.value.has(id)) {
    if (!(await updateTerminal(id, { parent_id: null }))) return;
    await waitUntil(() => !rootOfChild.value.has(id));
  }
  editLayout(edit);
  openTerminal(id);
}

export function newChild({ id, location, cwd, lifetime }: Terminal): Promise<string> {
  return newTerminal({ location, cwd, lifetime, parent_id: rootOf(id) });
}

export function showSideBySide(all: readonly Terminal[]): void {
  const ids = [...new Set(all.map(({ id }) => rootOf(id)))];
  viewMode.value = "tabs";
  editLayout((last) => arrangeInGrid(last, ids));
  openTerminal(ids[0]!);
}

export function hideFloat(): void {
  editLayout((last) => changeFloat(last, { open: false }));
  if (dockedId.value) openTerminal(dockedId.value);
}
