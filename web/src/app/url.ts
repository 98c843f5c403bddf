/** Keeps the URL's fragment and what is shown in step: `#terminal=ID`, `#page=settings`. */
import { batch, effect } from "@preact/signals";
import { call, terminals } from "../link";
import { openDialogs, toast } from "../ui";
import { dataLoaded } from "../workspace/derived";
import { isPhone } from "../workspace/device";
import { keepFocus } from "../workspace/focusKeeper";
import {
  activate,
  activeId,
  currentPage,
  openTerminal,
  phoneTab,
  viewMode,
} from "../workspace/navigation";
import { waitUntil } from "../workspace/signals";

const ARRIVAL_SECONDS = 5;

/** The URL of the present history entry, if that was added only so that Back can close a dialog. */
let dialogEntry: string | null = null;

/** The id of the one terminal with this id, name or id prefix. */
function findTerminalId(wanted: string): string | undefined {
  const named = terminals.value.filter(({ id, name }) => id === wanted || name === wanted);
  const found = named.length ? named : terminals.value.filter(({ id }) => id.startsWith(wanted));
  return found.length === 1 ? found[0]!.id : undefined;
}

async function openByName(wanted: string): Promise<void> {
  // A terminal that was just created may be known to the hub but not yet to this page.
  if (!findTerminalId(wanted)) {
    const known = await call("terminal.show", { terminal: wanted }).catch(() => null);
    if (known) await waitUntil(() => findTerminalId(wanted), ARRIVAL_SECONDS);
  }
  const found = findTerminalId(wanted);
  if (found) openTerminal(found, { focus: !isPhone.value });
  else toast(`No one terminal is called “${wanted}”. It may have been closed.`);
}

function readUrl(): void {
  const { page: id, ...params } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  batch(() => {
    currentPage.value = id ? { id, params } : null;
    if (id) return;
    viewMode.value = params.view === "canvas" ? "canvas" : "tabs";
    phoneTab.value = params.tab ?? "terminal";
    if (params.terminal) void openByName(params.terminal);
  });
}

function writeUrl(): void {
  const tab = isPhone.value && phoneTab.value !== "terminal" ? phoneTab.value : null;
  const shown: Record<string, string> = currentPage.value
    ? { ...currentPage.value.params, page: currentPage.value.id }
    : tab
      ? { tab }
      : {
          ...(activeId.value && { terminal: activeId.value }),
          ...(viewMode.value === "canvas" && { view: "canvas" }),
        };
  const fragment = new URLSearchParams(shown).toString();
  const before = new URLSearchParams(location.hash.slice(1));
  if (fragment === before.toString()) return;
  // Only opening a page adds a history entry, so Back closes it instead of revisiting terminals. On
  // a phone, so does every change of screen.
  const otherPage = (currentPage.value?.id ?? null) !== before.get("page");
  const otherTab = !currentPage.value && tab !== before.get("tab");
  const entering = isPhone.value ? otherPage || otherTab : otherPage && currentPage.value;
  const method = entering && !dialogEntry ? "pushState" : "replaceState";
  history[method](null, "", fragment ? `#${fragment}` : "/");
  dialogEntry = null;
}

/** A dialog that closes by itself leaves its entry, because `history.back` would come too late. */
function closeDialogsOnBack(): void {
  effect(() => {
    if (!openDialogs.value.length || !isPhone.value || dialogEntry) return;
    history.pushState(null, "");
    dialogEntry = location.href;
  });
  addEventListener("popstate", () => {
    const leftDialogEntry = dialogEntry === location.href;
    dialogEntry = null;
    const top = openDialogs.value.at(-1);
    if (leftDialogEntry && top) top.dispatchEvent(new Event("cancel"));
    else if (leftDialogEntry) history.back();
  });
}

export function syncUrl(): void {
  void waitUntil(() => dataLoaded.value).then(() => {
    readUrl();
    addEventListener("hashchange", readUrl);
    effect(writeUrl);
    closeDialogsOnBack();
    // The terminal that takes over from a closed one counts as used.
    activeId.subscribe((id) => id && activate(id));
    keepFocus();
  });
}
