/** The actions that move among tabs and panes, and that show and hide the panels. */
import { Columns3, PanelBottom, PanelRight, PictureInPicture2 } from "lucide-preact";
import { terminal } from "../link";
import { isPhone } from "../workspace/device";
import { hideFloat, newChild } from "../workspace/layout/arrange";
import {
  DIRECTIONS,
  geometry,
  moveEdges,
  neighbour,
  UNIT_BOX,
  type BoxSide,
} from "../workspace/layout/geometry";
import {
  evenOut,
  floatTerminal,
  moveTab,
  rankBeside,
  shiftDivider,
  swap,
} from "../workspace/layout/policy";
import { childrenOf, editLayout, layout, rootOfChild } from "../workspace/layout/store";
import { openTab, stripTabs } from "../workspace/layout/tabs";
import { newTerminal } from "../workspace/lifecycle";
import {
  activeId,
  activeTerminal,
  currentTab,
  dockedId,
  openTerminal,
  viewMode,
} from "../workspace/navigation";
import { changeSubPanel, toggleRightPanel } from "../workspace/panels";
import { registerAction, rightPanelTabs, type Action } from "../workspace/registry";
import { activeWindow } from "./ResizeHandles";

const KEY_STEP_PIXELS = 40;
const KEY_STEP_SHARE = 0.05;

const currentPane = () => rootOfChild.value.get(dockedId.value!) ?? dockedId.value!;
const inSplitTab = () => currentTab.value?.root.type === "split" && !activeWindow.value;

function registerInTabs({ when = () => true, ...action }: Action): void {
  registerAction({ ...action, when: () => viewMode.value === "tabs" && !isPhone.value && when() });
}

function paneToward(side: BoxSide): string | undefined {
  const { panes } = geometry(currentTab.value!.root, UNIT_BOX);
  const from = panes.find((pane) => pane.terminal === currentPane())!;
  return neighbour(from.box, panes, side)?.terminal;
}

function tabBeside(step: number) {
  const tabs = stripTabs.value;
  return tabs.at((tabs.indexOf(currentTab.value!) + step) % tabs.length);
}

async function toggleFloat(): Promise<void> {
  const { floating } = layout.value;
  if (!floating) {
    await newTerminal({}, (id) => editLayout((last) => floatTerminal(last, id)));
  } else if (activeId.value === dockedId.value) {
    openTerminal(floating.terminal);
  } else {
    hideFloat();
  }
}

async function toggleChildren(): Promise<void> {
  const active = activeTerminal.value!;
  const parent = rootOfChild.value.get(active.id);
  const children = childrenOf(active.id);
  if (parent) {
    openTerminal(parent);
    await changeSubPanel(parent, { open: false });
  } else if (children.length) {
    const last = terminal(active.id).value?.sub_panel?.active_id;
    openTerminal(children.find((id) => id === last) ?? children[0]!);
  } else {
    await newChild(active);
  }
}

export function installLayoutActions(): void {
  registerArrowActions();
  registerTabActions();
  registerPanelActions();
}

/** For each arrow key: move or resize the active window, or else act on the split panes. */
function registerArrowActions(): void {
  for (const { side, key, word, size, dx, dy } of DIRECTIONS) {
    const nudge = (edges: string) => () => {
      const { box, onDone } = activeWindow.value!;
      onDone(moveEdges(box, edges, dx * KEY_STEP_PIXELS, dy * KEY_STEP_PIXELS));
    };
    const windowAction = {
      keywords: "tile floating",
      repeats: true,
      when: () => !!activeWindow.value,
    };
    registerAction({
      id: `window.move_${word}`,
      title: `Move window ${word}`,
      shortcut: `Leader Shift+${key}`,
      family: "Move window",
      ...windowAction,
      run: nudge("nsew"),
    });
    registerAction({
      id: `window.${size}`,
      title: `Make window ${size}`,
      shortcut: `Leader Alt+${key}`,
      family: "Resize window",
      ...windowAction,
      run: nudge("se"),
    });
    registerInTabs({
      id: `pane.divider_${word}`,
      title: `Move divider ${word}`,
      shortcut: `Leader Alt+${key}`,
      keywords: "resize pane",
      family: "Move divider",
      repeats: true,
      when: inSplitTab,
      run() {
        const own = currentPane();
        editLayout((last) =>
          shiftDivider(last, own, dx ? "row" : "column", (dx + dy) * KEY_STEP_SHARE),
        );
      },
    });
    const withPane = (use: (other: string) => void) => () => {
      const other = paneToward(side);
      if (other) use(other);
    };
    registerInTabs({
      id: `pane.focus_${word}`,
      title: `Focus pane ${word}`,
      shortcut: `Leader ${key}`,
      family: "Pane beside",
      when: inSplitTab,
      run: withPane(openTerminal),
    });
    registerInTabs({
      id: `pane.swap_${word}`,
      title: `Swap pane ${word}`,
      shortcut: `Leader Shift+${key}`,
      family: "Swap panes",
      when: inSplitTab,
      run: withPane((other) => {
        const own = currentPane();
        editLayout((last) => swap(last, own, other));
        openTerminal(dockedId.value!);
      }),
    });
  }
}

function registerTabActions(): void {
  for (const [step, word, go, shift] of [
    [-1, "previous", "[", "{"],
    [1, "next", "]", "}"],
  ] as const) {
    const when = () => stripTabs.value.length > 1;
    registerInTabs({
      id: `tab.${word}`,
      title: `Go to ${word} tab`,
      shortcut: `Leader ${go}`,
      family: "Previous, next tab",
      when,
      run: () => openTab(tabBeside(step)),
    });
    registerInTabs({
      id: step < 0 ? "tab.move_left" : "tab.move_right",
      title: step < 0 ? "Move tab left" : "Move tab right",
      shortcut: `Leader ${shift}`,
      family: "Move tab",
      repeats: true,
      when,
      run() {
        const tab = currentTab.value!;
        const other = stripTabs.value[stripTabs.value.indexOf(tab) + step];
        const side = step < 0 ? "before" : "after";
        if (other) editLayout((last) => moveTab(last, tab.id, rankBeside(last, other, side)));
      },
    });
  }

  for (let n = 1; n <= 9; n++) {
    registerInTabs({
      id: `tab.go${n}`,
      title: `Go to tab ${n}`,
      shortcut: `Leader ${n}`,
      family: "Tab by number",
      when: () => stripTabs.value.length >= n,
      run: () => openTab(stripTabs.value[n - 1]),
    });
  }
}

function registerPanelActions(): void {
  registerInTabs({
    id: "pane.even",
    title: "Make panes equal",
    icon: Columns3,
    shortcut: "Leader =",
    when: inSplitTab,
    run() {
      const own = currentPane();
      editLayout((last) => evenOut(last, own));
    },
  });
  registerInTabs({
    id: "panel.floating",
    title: "Floating terminal",
    icon: PictureInPicture2,
    shortcut: "Leader `",
    keywords: "toggle show hide scratch",
    run: toggleFloat,
  });
  registerInTabs({
    id: "panel.children",
    title: "Child terminals",
    icon: PanelBottom,
    shortcut: "Leader U",
    keywords: "toggle show hide sub-panel",
    when: () => !!activeId.value,
    run: toggleChildren,
  });
  registerAction({
    id: "panel.right",
    title: "Right panel",
    icon: PanelRight,
    shortcut: "Leader .",
    keywords: "toggle show hide",
    when: () => !!activeId.value && rightPanelTabs.all.value.length > 0,
    run: () => toggleRightPanel(activeId.value!),
  });
}
