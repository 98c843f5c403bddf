/** Opens, closes and resizes a terminal's sub-panel, which holds its children, and right panel. */
import { signal } from "@preact/signals";
import { terminal } from "../link";
import type { RightPanel, SubPanel } from "../protocol/generated";
import { isPhone } from "./device";
import { updateTerminal } from "./edits";
import { rightPanelTabs } from "./registry";

export const DEFAULT_SUB_PANEL: SubPanel = { open: true, share: 0.35, active_id: null };
const CLOSED_RIGHT_PANEL: RightPanel = { open: false, tab: "", width: 480, path: null, url: null };

/**
 * The terminal whose right panel was opened from this page. On a phone the panel covers the
 * terminal, so one that was opened on another device is not shown.
 */
export const phonePanel = signal<string | null>(null);

export async function changeSubPanel(id: string, change: Partial<SubPanel>): Promise<boolean> {
  const panel = terminal(id).peek()?.sub_panel ?? DEFAULT_SUB_PANEL;
  const same = Object.entries(change).every(([key, to]) => panel[key as keyof SubPanel] === to);
  return same || updateTerminal(id, { sub_panel: { ...panel, ...change } });
}

export function changeRightPanel(id: string, change: Partial<RightPanel>): Promise<boolean> {
  const panel = terminal(id).peek()?.right_panel ?? CLOSED_RIGHT_PANEL;
  const tab = panel.tab || (rightPanelTabs.all.peek()[0]?.id ?? "");
  if (change.open !== undefined) phonePanel.value = change.open ? id : null;
  return updateTerminal(id, { right_panel: { ...panel, tab, ...change } });
}

/** Open a terminal's right panel, perhaps at a `tab`, with a `path` or a `url`. */
export function openRightPanel(id: string, change: Partial<RightPanel> = {}): Promise<boolean> {
  return changeRightPanel(id, { ...change, open: true });
}

/** Close the panel if it shows `tab` (or, with none given, any tab), or else open it there. */
export function toggleRightPanel(id: string, tab?: string): Promise<boolean> {
  const panel = terminal(id).peek()?.right_panel;
  const covered = isPhone.peek() && phonePanel.peek() !== id;
  const showing = !!panel?.open && !covered && (!tab || panel.tab === tab);
  return changeRightPanel(id, { open: !showing, ...(tab && { tab }) });
}
