/** Keeps the address's fragment in step with what shows: `#terminal=ID`, `#page=settings`. */
import { batch, effect } from "@preact/signals";
import { call, terminals } from "../link";
import { focusTerminal } from "../terminal";
import { toast } from "../ui";
import { ready } from "../workspace/derived";
import { isPhone } from "../workspace/device";
import { activate, activeId, mode, openTerminal, page } from "../workspace/navigation";
import { until } from "../workspace/signals";

const ARRIVAL_SECONDS = 5;

function find(wanted: string): string | undefined {
  const named = terminals.value.filter(({ id, name }) => id === wanted || name === wanted);
  const found = named.length ? named : terminals.value.filter(({ id }) => id.startsWith(wanted));
  return found.length === 1 ? found[0]!.id : undefined;
}

async function open(wanted: string): Promise<void> {
  // One that was made just now may still be on its way to this page.
  if (!find(wanted)) {
    const known = await call("terminal.show", { terminal: wanted }).catch(() => null);
    if (known) await until(() => find(wanted), ARRIVAL_SECONDS);
  }
  const found = find(wanted);
  if (found) openTerminal(found, { focus: !isPhone.value });
  else toast(`No one terminal is called “${wanted}”. It may have been closed.`);
}

function read(): void {
  const { page: id, ...params } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  batch(() => {
    page.value = id ? { id, params } : null;
    if (id) return;
    mode.value = params.view === "canvas" ? "canvas" : "tabs";
    if (params.terminal) void open(params.terminal);
  });
}

function write(): void {
  const shown = page.value
    ? { ...page.value.params, page: page.value.id }
    : {
        ...(activeId.value && { terminal: activeId.value }),
        ...(mode.value === "canvas" && { view: "canvas" }),
      };
  const fragment = new URLSearchParams(shown).toString();
  const before = new URLSearchParams(location.hash.slice(1));
  if (fragment === before.toString()) return;
  // Back leaves a page. It does not walk through every terminal that was looked at.
  const entering = page.value && page.value.id !== before.get("page");
  history[entering ? "pushState" : "replaceState"](null, "", fragment ? `#${fragment}` : "/");
}

/** When the active terminal is closed, the next one takes its place and the keyboard. */
function succeed(id: string | null): void {
  if (!id) return;
  activate(id);
  requestAnimationFrame(() => {
    const adrift = document.activeElement === document.body && !page.value && !isPhone.value;
    if (adrift && activeId.value === id) focusTerminal(id);
  });
}

export function followAddress(): void {
  void until(() => ready.value).then(() => {
    read();
    addEventListener("hashchange", read);
    effect(write);
    activeId.subscribe(succeed);
  });
}
