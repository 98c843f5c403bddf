/** The operations that move a terminal within the layout, or start another beside it. */
import {
  Columns2,
  Maximize2,
  Minimize2,
  PanelBottom,
  PictureInPicture2,
  Rows2,
  SquareArrowOutUpRight,
} from "lucide-preact";
import { updateTerminal } from "../app/authoring";
import { newTerminal } from "../app/lifecycle";
import { isPhone, mode, openTerminal } from "../app/navigation";
import type { Operation } from "../app/operations";
import { until } from "../app/signals";
import { ordered } from "../app/workspace";
import { terminalItem } from "../palette/items";
import { showPalette } from "../palette/Palette";
import type { Layout, Terminal } from "../protocol/generated";
import { detach, dock, float, gather, rankBeside, tabOf, terminalsIn, zoom } from "./policy";
import { editLayout, layout, roots } from "./store";

const rootOf = (id: string) => roots.value.get(id) ?? id;
const tabAround = ({ id }: Terminal) => tabOf(layout.value, rootOf(id));
const inTabs = () => mode.value === "tabs" && !isPhone.value;
const inSplit = (terminal: Terminal) => inTabs() && tabAround(terminal)?.root.type === "split";

/** Put a terminal somewhere else. A child leaves its parent's sub-panel first. */
export async function move(id: string, edit: (layout: Layout) => Layout): Promise<void> {
  if (roots.value.has(id)) {
    if (!(await updateTerminal(id, { parent_id: null }))) return;
    await until(() => !roots.value.has(id));
  }
  editLayout(edit);
  openTerminal(id);
}

function split({ id, location, cwd, size }: Terminal, side: "right" | "bottom"): Promise<string> {
  const half = (cells: number) => Math.max(10, Math.floor(cells / 2) - 1);
  const part = side === "right" ? { cols: half(size.cols) } : { rows: half(size.rows) };
  const beside = (added: string) => editLayout((last) => dock(last, added, rootOf(id), side));
  return newTerminal({ location, cwd, size: { ...size, ...part } }, beside);
}

export function newChild({ id, location, cwd, lifetime }: Terminal): Promise<string> {
  return newTerminal({ location, cwd, lifetime, parent_id: rootOf(id) });
}

function toOwnTab(terminal: Terminal): Promise<void> {
  const tab = tabAround(terminal);
  const rank = tab ? rankBeside(layout.value, tab, "after") : terminal.created_at;
  return move(terminal.id, (last) => detach(last, terminal.id, rank));
}

function setZoom({ id }: Terminal, zoomed: boolean): void {
  editLayout((last) => zoom(last, rootOf(id), zoomed));
  openTerminal(id);
}

export function showTogether(all: readonly Terminal[]): void {
  const ids = [...new Set(all.map(({ id }) => rootOf(id)))];
  mode.value = "tabs";
  editLayout((last) => gather(last, ids));
  openTerminal(ids[0]!);
}

/** What dragging a terminal onto a pane does, by keyboard. */
function splitWith({ id }: Terminal): Promise<void> {
  const here = terminalsIn(tabOf(layout.value, rootOf(id))!.root);
  const bring = (other: string) => move(other, (last) => dock(last, other, rootOf(id), "right"));
  const items = () =>
    ordered.value
      .filter((other) => !here.includes(other.id))
      .map((other) => terminalItem(other, () => bring(other.id)));
  const sources = [{ id: "others", title: "Terminals", items }];
  return showPalette({ title: "Split with", empty: "There is no other terminal", sources });
}

export const arrangements: Operation[] = [
  {
    id: "pane.split_right",
    title: "Split right",
    icon: Columns2,
    shortcut: "Leader \\",
    applies: (one) => inTabs() && !!tabAround(one),
    run: (one) => split(one, "right"),
  },
  {
    id: "pane.split_down",
    title: "Split down",
    icon: Rows2,
    shortcut: "Leader -",
    applies: (one) => inTabs() && !!tabAround(one),
    run: (one) => split(one, "bottom"),
  },
  {
    id: "pane.split_with",
    title: "Split with another terminal…",
    label: "Split with…",
    icon: Columns2,
    shortcut: "Leader |",
    keywords: "dock join beside",
    applies: (one) => inTabs() && !!tabAround(one),
    run: splitWith,
  },
  {
    id: "pane.child",
    title: "New child terminal",
    icon: PanelBottom,
    shortcut: "Leader Shift+U",
    keywords: "sub-panel",
    applies: inTabs,
    run: newChild,
  },
  {
    id: "pane.zoom",
    title: "Zoom pane",
    icon: Maximize2,
    shortcut: "Leader Z",
    keywords: "maximise maximize",
    applies: (one) => inSplit(one) && !tabAround(one)?.zoomed,
    run: (one) => setZoom(one, true),
  },
  {
    id: "pane.unzoom",
    title: "Show all panes",
    icon: Minimize2,
    shortcut: "Leader Z",
    keywords: "unzoom",
    applies: (one) => inSplit(one) && !!tabAround(one)?.zoomed,
    run: (one) => setZoom(one, false),
  },
  {
    id: "pane.own_tab",
    title: "Move to its own tab",
    icon: SquareArrowOutUpRight,
    shortcut: "Leader !",
    applies: (one) => inTabs() && (roots.value.has(one.id) || tabAround(one)?.root.type !== "pane"),
    run: toOwnTab,
  },
  {
    id: "pane.float",
    title: "Float this terminal",
    label: "Float",
    icon: PictureInPicture2,
    applies: (one) => inTabs() && !!tabAround(one),
    run: ({ id }) => move(id, (last) => float(last, id)),
  },
];
