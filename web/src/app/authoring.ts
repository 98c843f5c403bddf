/** Changes to a terminal's authored half: its name, intent, theme and panels. */
import { signal } from "@preact/signals";
import { call, terminal } from "../link";
import type { RightPanel, SubPanel, Terminal, UpdateTerminal } from "../protocol/generated";
import { attempt, prompt } from "../ui";
import { terminalLabel } from "./describe";
import { rightPanelTabs } from "./registry";
import { isPhone } from "./signals";

export const DEFAULT_SUB_PANEL: SubPanel = { open: true, share: 0.35, active_id: null };
const CLOSED_RIGHT_PANEL: RightPanel = { open: false, tab: "", width: 480, path: null, url: null };

/** The terminal whose right panel this page opened. Only that one covers a phone's screen. */
export const phonePanel = signal<string | null>(null);

/** False, after a toast, if the hub did not take the change. */
export async function updateTerminal(
  id: string,
  change: Omit<UpdateTerminal, "terminal">,
): Promise<boolean> {
  return !!(await attempt(call("terminal.update", { terminal: id, ...change })));
}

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

export function askName(target: Terminal): Promise<unknown> {
  return prompt({
    title: "Rename terminal",
    label: "Name",
    value: target.name ?? "",
    placeholder: terminalLabel({ ...target, name: null }),
    hint: "The command line takes it in place of the id. With none, the program's title shows.",
    submit: (name) => call("terminal.update", { terminal: target.id, name: name.trim() || null }),
  });
}

export function askIntent(targets: readonly Terminal[]): Promise<unknown> {
  const set = ({ id }: Terminal, intent: string) =>
    call("terminal.update", { terminal: id, intent: intent.trim() || null });
  return prompt({
    title: "Set intent",
    label: "Intent",
    value: targets[0]?.intent ?? "",
    hint: "A line on what the work is for. It shows in the sidebar.",
    submit: (intent) => Promise.all(targets.map((target) => set(target, intent))),
  });
}
