/** The tabs in the tab strip, which are those of the current worktree. */
import { computed } from "@preact/signals";
import { collection } from "../../link";
import type { LayoutTab } from "../../protocol/generated";
import { grouping } from "../derived";
import { currentTab, openTerminal, recentIds } from "../navigation";
import { terminalsIn } from "./policy";
import { layout, rootOfChild } from "./store";

/** A tab belongs to the worktree of its first pane. */
const groupOfTab = (tab: LayoutTab) => grouping.value.groupOf.get(terminalsIn(tab.root)[0]!);

const currentGroup = computed(() => currentTab.value && groupOfTab(currentTab.value));

export const stripTabs = computed(() =>
  layout.value.tabs.filter((tab) => groupOfTab(tab) === currentGroup.value),
);

/** The terminal that was last used in a tab. */
export function lastUsedIn(tab: LayoutTab): string {
  const panes = tab.zoomed ? [tab.zoomed] : terminalsIn(tab.root);
  const known = collection("authored").value;
  const inside = (id: string) => known.has(id) && panes.includes(rootOfChild.value.get(id) ?? id);
  return recentIds.value.find(inside) ?? panes[0]!;
}

export function openTab(tab: LayoutTab | undefined): void {
  if (tab) openTerminal(lastUsedIn(tab));
}
