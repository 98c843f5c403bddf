/** Which terminal, tab and page are shown. Each browser tab has its own; the layout is shared. */
import { batch, computed, signal } from "@preact/signals";
import { collection, terminal } from "../link";
import { focusTerminal } from "../terminal";
import { grouping, orderedTerminals } from "./derived";
import { isPhone } from "./device";
import type { Place } from "./grouping";
import { changeFloat, tabOf, zoom } from "./layout/policy";
import { editLayout, layout, rootOf } from "./layout/store";
import { changeSubPanel } from "./panels";
import { persistedSignal } from "./signals";

const MAX_RECENT = 50;

export const viewMode = signal<"tabs" | "canvas">("tabs");
/** The feature page that covers the terminals, such as the settings, or null. */
export const currentPage = signal<{ id: string; params: Record<string, string> } | null>(null);
/** `terminal`, `list`, or the id of a registered phone tab. */
export const phoneTab = signal("terminal");
export const sidebarOpen = persistedSignal("sidebar", true);
/** Terminal ids, most recently used first. Some may be closed, or not yet listed by the hub. */
export const recentIds = persistedSignal<readonly string[]>("recent", []);

/** Set to a new object by every `openTerminal`, so that it also changes for the active terminal. */
export const openRequest = signal<{ id: string } | null>(null);

const isFloating = (id: string) => layout.value.floating?.terminal === rootOf(id);

function lastUsedId(wanted: (id: string) => boolean): string | null {
  const known = collection("authored").value;
  const used = recentIds.value.find((id) => known.has(id) && wanted(id));
  return used ?? orderedTerminals.value.find(({ id }) => wanted(id))?.id ?? null;
}

/** The terminal last used in the current tab. Unlike `activeId`, it is never the floating one. */
export const dockedId = computed(() => {
  const id = lastUsedId((each) => !isFloating(each));
  const zoomed =
    id && viewMode.value === "tabs" && !isPhone.value && tabOf(layout.value, rootOf(id))?.zoomed;
  return zoomed && zoomed !== rootOf(id) ? zoomed : id;
});

export const currentTab = computed(() =>
  tabOf(layout.value, dockedId.value && rootOf(dockedId.value)),
);

export const activeId = computed(() => {
  const id = lastUsedId(() => true);
  if (isPhone.value || viewMode.value === "canvas") return id;
  return id && isFloating(id) && layout.value.floating?.open ? id : dockedId.value;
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
  if (recentIds.peek()[0] === id) return;
  recentIds.value = [id, ...recentIds.peek().filter((other) => other !== id)].slice(0, MAX_RECENT);
}

/** Show a terminal, wherever it is, and give it the keyboard. */
export function openTerminal(id: string, { focus = true } = {}): void {
  batch(() => {
    currentPage.value = null;
    phoneTab.value = "terminal";
    activate(id);
    openRequest.value = { id };
    if (!isPhone.value && viewMode.value === "tabs") revealInLayout(id);
  });
  if (focus) focusTerminal(id);
}

/** Undoes whatever hides a terminal: another pane's zoom, a hidden float, a closed sub-panel. */
function revealInLayout(id: string): void {
  const root = rootOf(id);
  const { floating } = layout.value;
  const zoomed = tabOf(layout.value, root)?.zoomed;
  if (zoomed && zoomed !== root) editLayout((last) => zoom(last, root, false));
  if (isFloating(id) && !floating?.open) editLayout((last) => changeFloat(last, { open: true }));
  if (root !== id) void changeSubPanel(root, { open: true, active_id: id });
}

export function focusActive(): void {
  if (activeId.value) openTerminal(activeId.value);
}

/** Shows a registered page. `params` go into the URL, so none may be named `page` or `code`. */
export function openPage(id: string, params: Record<string, string> = {}): void {
  currentPage.value = { id, params };
}

export function closePage(): void {
  currentPage.value = null;
  if (!isPhone.value) focusActive();
}
