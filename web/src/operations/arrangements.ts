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
import { terminalItem } from "../palette/items";
import { showPalette } from "../palette/Palette";
import type { Terminal } from "../protocol/generated";
import { orderedTerminals } from "../workspace/derived";
import { isPhone } from "../workspace/device";
import { moveTerminal, newChild } from "../workspace/layout/arrange";
import {
  detach,
  dock,
  floatTerminal,
  rankBeside,
  tabOf,
  terminalsIn,
  zoom,
} from "../workspace/layout/policy";
import { editLayout, layout, rootOf, rootOfChild } from "../workspace/layout/store";
import { newTerminal } from "../workspace/lifecycle";
import { openTerminal, viewMode } from "../workspace/navigation";
import type { Operation } from "./operations";

const tabHolding = ({ id }: Terminal) => tabOf(layout.value, rootOf(id));
const inTabs = () => viewMode.value === "tabs" && !isPhone.value;
const inSplit = (terminal: Terminal) => inTabs() && tabHolding(terminal)?.root.type === "split";

function split({ id, location, cwd, size }: Terminal, side: "right" | "bottom"): Promise<string> {
  const half = (cells: number) => Math.max(10, Math.floor(cells / 2) - 1);
  const part = side === "right" ? { cols: half(size.cols) } : { rows: half(size.rows) };
  const beside = (added: string) => editLayout((last) => dock(last, added, rootOf(id), side));
  return newTerminal({ location, cwd, size: { ...size, ...part } }, beside);
}

function toOwnTab(terminal: Terminal): Promise<void> {
  const tab = tabHolding(terminal);
  const rank = tab ? rankBeside(layout.value, tab, "after") : terminal.created_at;
  return moveTerminal(terminal.id, (last) => detach(last, terminal.id, rank));
}

function setZoom({ id }: Terminal, zoomed: boolean): void {
  editLayout((last) => zoom(last, rootOf(id), zoomed));
  openTerminal(id);
}

/** What dragging a terminal onto a pane does, by keyboard. */
function splitWith({ id }: Terminal): Promise<void> {
  const here = terminalsIn(tabOf(layout.value, rootOf(id))!.root);
  const bring = (other: string) =>
    moveTerminal(other, (last) => dock(last, other, rootOf(id), "right"));
  const items = () =>
    orderedTerminals.value
      .filter((other) => !here.includes(other.id))
      .map((other) => terminalItem(other, () => bring(other.id)));
  const sources = [{ id: "others", title: "Terminals", items }];
  return showPalette({ title: "Split with", empty: "There is no other terminal", sources });
}

export const layoutOperations: Operation[] = [
  {
    id: "pane.split_right",
    title: "Split right",
    icon: Columns2,
    shortcut: "Leader \\",
    applies: (one) => inTabs() && !!tabHolding(one),
    run: (one) => split(one, "right"),
  },
  {
    id: "pane.split_down",
    title: "Split down",
    icon: Rows2,
    shortcut: "Leader -",
    applies: (one) => inTabs() && !!tabHolding(one),
    run: (one) => split(one, "bottom"),
  },
  {
    id: "pane.split_with",
    title: "Split with another terminal…",
    label: "Split with…",
    icon: Columns2,
    shortcut: "Leader |",
    keywords: "dock join beside",
    applies: (one) => inTabs() && !!tabHolding(one),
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
    applies: (one) => inSplit(one) && !tabHolding(one)?.zoomed,
    run: (one) => setZoom(one, true),
  },
  {
    id: "pane.unzoom",
    title: "Show all panes",
    icon: Minimize2,
    shortcut: "Leader Z",
    keywords: "unzoom",
    applies: (one) => inSplit(one) && !!tabHolding(one)?.zoomed,
    run: (one) => setZoom(one, false),
  },
  {
    id: "pane.own_tab",
    title: "Move to its own tab",
    icon: SquareArrowOutUpRight,
    shortcut: "Leader !",
    applies: (one) =>
      inTabs() && (rootOfChild.value.has(one.id) || tabHolding(one)?.root.type !== "pane"),
    run: toOwnTab,
  },
  {
    id: "pane.float",
    title: "Float this terminal",
    label: "Float",
    icon: PictureInPicture2,
    applies: (one) => inTabs() && !!tabHolding(one),
    run: ({ id }) => moveTerminal(id, (last) => floatTerminal(last, id)),
  },
];
