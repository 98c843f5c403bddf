/** Every change to the tabs and splits, as a function from one layout to the next. Pure. */
import type { Layout, LayoutSplit, LayoutTab } from "../../protocol/generated";
import {
  geometry,
  UNIT_BOX,
  type Box,
  type BoxSide,
  type Geometry,
  type PaneTree,
  type SplitPath,
} from "./geometry";

/** The creation time of each terminal that can have a tab, by id. */
export type CreationTimes = ReadonlyMap<string, number>;

export const EMPTY_LAYOUT: Layout = {
  version: 1,
  revision: 0,
  tabs: [],
  floating: null,
  folded: [],
};
const FLOAT_BOX: Box = { x: 0.4, y: 0.42, width: 0.57, height: 0.54 };

const pane = (terminal: string): PaneTree => ({ type: "pane", terminal });

export function terminalsIn(tree: PaneTree): string[] {
  return tree.type === "pane" ? [tree.terminal] : [tree.first, tree.second].flatMap(terminalsIn);
}

/** Replaces each pane with what `change` returns. Null removes the pane, and its split with it. */
function mapPanes(tree: PaneTree, change: (terminal: string) => PaneTree | null): PaneTree | null {
  if (tree.type === "pane") return change(tree.terminal);
  const [first, second] = [mapPanes(tree.first, change), mapPanes(tree.second, change)];
  return first && second ? { ...tree, first, second } : (first ?? second);
}

function mapTabs(layout: Layout, change: (terminal: string) => PaneTree | null): Layout {
  const tabs = layout.tabs.flatMap((tab) => {
    const root = mapPanes(tab.root, change);
    if (!root) return [];
    const zoomable = root.type === "split" && terminalsIn(root).includes(tab.zoomed ?? "");
    return { ...tab, root, zoomed: zoomable ? tab.zoomed : null };
  });
  return { ...layout, tabs };
}

function keepOnly(layout: Layout, wanted: (terminal: string) => boolean): Layout {
  const floating = layout.floating && wanted(layout.floating.terminal) ? layout.floating : null;
  return { ...mapTabs(layout, (id) => (wanted(id) ? pane(id) : null)), floating };
}

const without = (layout: Layout, id: string) => keepOnly(layout, (other) => other !== id);

/** An unused id for a new tab. It is the terminal's id, unless the tab it left still has that. */
function freeId(tabs: readonly LayoutTab[], terminal: string): string {
  let id = terminal;
  for (let n = 2; tabs.some((tab) => tab.id === id); n++) id = `${terminal}.${n}`;
  return id;
}

/** The layout to show: terminals that are gone are removed, and each unplaced one gets a tab. */
export function withImpliedTabs(layout: Layout, creationTimes: CreationTimes): Layout {
  const known = keepOnly(layout, (id) => creationTimes.has(id));
  const placed = new Set(known.tabs.flatMap((tab) => terminalsIn(tab.root)));
  const own = [...creationTimes]
    .filter(([id]) => !placed.has(id) && id !== known.floating?.terminal)
    .map(([id, rank]) => ({ id: freeId(known.tabs, id), rank, root: pane(id), zoomed: null }));
  return { ...known, tabs: [...known.tabs, ...own].sort((a, b) => a.rank - b.rank) };
}

/** The layout to store: without the tabs that `withImpliedTabs` would add anyway. */
export function withoutImpliedTabs(layout: Layout, creationTimes: CreationTimes): Layout {
  const implied = ({ root, rank }: LayoutTab) =>
    root.type === "pane" && creationTimes.get(root.terminal) === rank;
  return { ...layout, tabs: layout.tabs.filter((tab) => !implied(tab)) };
}

export function tabOf(layout: Layout, terminal: string | null): LayoutTab | undefined {
  return layout.tabs.find((tab) => terminalsIn(tab.root).includes(terminal ?? ""));
}

function changeTab(layout: Layout, id: string | undefined, change: Partial<LayoutTab>): Layout {
  return {
    ...layout,
    tabs: layout.tabs.map((tab) => (tab.id === id ? { ...tab, ...change } : tab)),
  };
}

/** Splits the pane of `target` in half, and moves `terminal` into the half at `side`. */
export function dock(layout: Layout, terminal: string, target: string, side: BoxSide): Layout {
  const tab = tabOf(layout, target);
  if (terminal === target || !tab) return layout;
  const [first, second] =
    side === "left" || side === "top" ? [terminal, target] : [target, terminal];
  const direction = side === "left" || side === "right" ? "row" : "column";
  const split: PaneTree = {
    type: "split",
    direction,
    share: 0.5,
    first: pane(first),
    second: pane(second),
  };
  const docked = mapTabs(without(layout, terminal), (id) => (id === target ? split : pane(id)));
  return changeTab(docked, tab.id, { zoomed: null });
}

export function swap(layout: Layout, a: string, b: string): Layout {
  if (!tabOf(layout, a) || !tabOf(layout, b)) return layout;
  return mapTabs(layout, (id) => pane(id === a ? b : id === b ? a : id));
}

/** Moves `terminal` into a tab of its own. Tabs are sorted by `rank`. */
export function detach(layout: Layout, terminal: string, rank: number): Layout {
  const rest = without(layout, terminal);
  const tab = { id: freeId(rest.tabs, terminal), rank, root: pane(terminal), zoomed: null };
  return { ...rest, tabs: [...rest.tabs, tab] };
}

/** Put `terminals` into one new tab, as a grid, where the first one's tab was. */
export function arrangeInGrid(layout: Layout, terminals: readonly string[]): Layout {
  const line = ([first, ...rest]: PaneTree[], direction: "row" | "column"): PaneTree =>
    rest.length
      ? {
          type: "split",
          direction,
          share: 1 / (rest.length + 1),
          first: first!,
          second: line(rest, direction),
        }
      : first!;
  const across = terminals.length === 3 ? 3 : Math.ceil(Math.sqrt(terminals.length));
  const rows = [];
  for (let at = 0; at < terminals.length; at += across) {
    rows.push(line(terminals.slice(at, at + across).map(pane), "row"));
  }
  if (!rows.length) return layout;
  const rest = keepOnly(layout, (id) => !terminals.includes(id));
  const rank = tabOf(layout, terminals[0]!)?.rank ?? 0;
  const tab = {
    id: freeId(rest.tabs, terminals[0]!),
    rank,
    root: line(rows, "column"),
    zoomed: null,
  };
  return { ...rest, tabs: [...rest.tabs, tab] };
}

/** The rank that puts a tab just before or after `tab`. */
export function rankBeside(layout: Layout, tab: LayoutTab, side: "before" | "after"): number {
  const step = side === "before" ? -1 : 1;
  const neighbour = layout.tabs[layout.tabs.findIndex(({ id }) => id === tab.id) + step];
  // Ranks are creation times, so a small step keeps the next new terminal's tab last.
  return neighbour ? (tab.rank + neighbour.rank) / 2 : tab.rank + step / 100;
}

export function moveTab(layout: Layout, id: string, rank: number): Layout {
  return changeTab(layout, id, { rank });
}

export function zoom(layout: Layout, terminal: string, zoomed: boolean): Layout {
  const tab = tabOf(layout, terminal);
  if (tab?.root.type !== "split") return layout;
  return changeTab(layout, tab.id, { zoomed: zoomed ? terminal : null });
}

export function resizeSplit(layout: Layout, tabId: string, path: SplitPath, share: number): Layout {
  const tab = layout.tabs.find(({ id }) => id === tabId);
  return tab ? changeTab(layout, tabId, { root: withShare(tab.root, path, share) }) : layout;
}

export function withShare(tree: PaneTree, [step, ...rest]: SplitPath, share: number): PaneTree {
  if (tree.type === "pane") return tree;
  return step ? { ...tree, [step]: withShare(tree[step], rest, share) } : { ...tree, share };
}

/** Move the divider of the innermost `direction` split that holds `terminal`. */
export function shiftDivider(
  layout: Layout,
  terminal: string,
  direction: LayoutSplit["direction"],
  by: number,
): Layout {
  const tab = tabOf(layout, terminal);
  const holds = ({ split }: Geometry["splits"][number]) =>
    split.direction === direction && terminalsIn(split).includes(terminal);
  const found = tab && geometry(tab.root, UNIT_BOX).splits.findLast(holds);
  if (!found) return layout;
  return resizeSplit(
    layout,
    tab.id,
    found.path,
    Math.max(0.1, Math.min(0.9, found.split.share + by)),
  );
}

/** Give the panes of each row the same width, and those of each column the same height. */
export function evenOut(layout: Layout, terminal: string): Layout {
  const across = (tree: PaneTree, direction: string): number =>
    tree.type === "split" && tree.direction === direction
      ? across(tree.first, direction) + across(tree.second, direction)
      : 1;
  const even = (tree: PaneTree): PaneTree => {
    if (tree.type === "pane") return tree;
    const share = across(tree.first, tree.direction) / across(tree, tree.direction);
    return { ...tree, share, first: even(tree.first), second: even(tree.second) };
  };
  const tab = tabOf(layout, terminal);
  return tab ? changeTab(layout, tab.id, { root: even(tab.root) }) : layout;
}

/** Makes `terminal` the floating one. A terminal that was floating goes back to a tab. */
export function floatTerminal(layout: Layout, terminal: string): Layout {
  const floating = { ...(layout.floating ?? FLOAT_BOX), terminal, open: true };
  return { ...without(layout, terminal), floating };
}

export function changeFloat(layout: Layout, change: Partial<Box & { open: boolean }>): Layout {
  return { ...layout, floating: layout.floating && { ...layout.floating, ...change } };
}
