/** What this page is looking at. Unlike the layout, each open page has its own. */
import { batch, computed, signal } from "@preact/signals";
import { collection, terminal } from "../link";
import { focusTerminal } from "../terminal";
import { grouping, ordered } from "./derived";
import { isPhone } from "./device";
import type { Place } from "./grouping";
import { changeFloat, tabOf, zoom } from "./layout/policy";
import { editLayout, layout, rootOf } from "./layout/store";
import { changeSubPanel } from "./panels";
import { remembered } from "./signals";

const MAX_RECENT = 50;

export const mode = signal<"tabs" | "canvas">("tabs");
export const page = signal<{ id: string; params: Record<string, string> } | null>(null);
/** `terminal`, `list`, or the id of a registered phone tab. */
export const phoneTab = signal("terminal");
export const sidebarOpen = remembered("sidebar", true);
/** Ids, the last one opened first. Some may be closed, and a new one may not have come yet. */
export const recent = remembered<readonly string[]>("recent", []);

/** Set each time that a terminal is asked for, even the active one. */
export const opened = signal<{ id: string } | null>(null);

const floats = (id: string) => layout.value.floating?.terminal === rootOf(id);

function latest(wanted: (id: string) => boolean): string | null {
  const known = collection("authored").value;
  const used = recent.value.find((id) => known.has(id) && wanted(id));
  return used ?? ordered.value.find(({ id }) => wanted(id))?.id ?? null;
}

/** The terminal last used in the tab that shows. */
export const dockedId = computed(() => {
  const id = latest((each) => !floats(each));
  const zoomed =
    id && mode.value === "tabs" && !isPhone.value && tabOf(layout.value, rootOf(id))?.zoomed;
  return zoomed && zoomed !== rootOf(id) ? zoomed : id;
});

export const currentTab = computed(() =>
  tabOf(layout.value, dockedId.value && rootOf(dockedId.value)),
);

export const activeId = computed(() => {
  const id = latest(() => true);
  if (isPhone.value || mode.value === "canvas") return id;
  return id && floats(id) && layout.value.floating?.open ? id : dockedId.value;
});

/** The terminal that actions act on: the last one used, even while a dialog has the focus. */
export const activeTerminal = computed(() =>
  activeId.value ? terminal(activeId.value).value : undefined,
);

/** The worktree of the active terminal. */
export const currentPlace = computed<Place | null>(
  () => grouping.value.groupOf.get(activeId.value ?? "")?.place ?? null,
);

/** Make a terminal the active one, without moving the focus or changing what shows. */
export function activate(id: string): void {
  if (recent.peek()[0] === id) return;
  recent.value = [id, ...recent.peek().filter((other) => other !== id)].slice(0, MAX_RECENT);
}

/** Show a terminal, wherever it is, and give it the keyboard. */
export function openTerminal(id: string, { focus = true } = {}): void {
  batch(() => {
    page.value = null;
    phoneTab.value = "terminal";
    activate(id);
    opened.value = { id };
    if (!isPhone.value && mode.value === "tabs") uncover(id);
  });
  if (focus) focusTerminal(id);
}

function uncover(id: string): void {
  const root = rootOf(id);
  const { floating } = layout.value;
  const zoomed = tabOf(layout.value, root)?.zoomed;
  if (zoomed && zoomed !== root) editLayout((last) => zoom(last, root, false));
  if (floats(id) && !floating?.open) editLayout((last) => changeFloat(last, { open: true }));
  if (root !== id) void changeSubPanel(root, { open: true, active_id: id });
}

export function focusActive(): void {
  if (activeId.value) openTerminal(activeId.value);
}

/** `params` go into the address, so they cannot be named `page` or `code`. */
export function openPage(id: string, params: Record<string, string> = {}): void {
  page.value = { id, params };
}

export function closePage(): void {
  page.value = null;
  if (!isPhone.value) focusActive();
}
