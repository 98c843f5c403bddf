/** Shows the terminals of runs that were just started: first their set-ups, then their agents. */
import { collection, terminal } from "../../link";
import type { Invocation, Terminal } from "../../protocol/generated";
import { messageOf, toast } from "../../ui";
import { showSideBySide } from "../../workspace/layout/arrange";
import { activeId, currentPage, openRequest, openTerminal } from "../../workspace/navigation";
import { waitUntil } from "../../workspace/signals";
import { showWarnings } from "../projects";

/** More panes than this in one tab are too small to read. */
const MAX_SIDE_BY_SIDE = 6;
/** How long a terminal that the hub has started may take to be listed on this page. */
const ARRIVAL_SECONDS = 10;

function show(all: readonly Terminal[]): void {
  if (all.length > 1 && all.length <= MAX_SIDE_BY_SIDE) showSideBySide(all);
  else if (all[0]) openTerminal(all[0].id);
}

/** If the user has turned to something else by then, a toast offers the agents instead. */
export async function showRuns(started: readonly Invocation[]): Promise<void> {
  const records = collection("runs");
  const runs = () => started.flatMap(({ id }) => records.value.get(id) ?? []);
  const terminalOf = (run: Invocation) => terminal(run.terminal ?? run.setup_terminal ?? "").value;
  const terminals = () => runs().flatMap((run) => terminalOf(run) ?? []);
  const preparing = () => runs().some(({ outcome }) => outcome === "preparing");
  const allListed = () =>
    runs().length === started.length && runs().every((run) => run.error || terminalOf(run));

  showWarnings(started.flatMap((run) => run.warnings));
  await waitUntil(allListed, ARRIVAL_SECONDS);
  let turnedAway = false;
  if (preparing()) {
    const setups = terminals().map(({ id }) => id);
    if (setups[0]) openTerminal(setups[0]);
    const [request, page] = [openRequest.peek(), currentPage.peek()];
    const onKey = () => (turnedAway ||= !setups.includes(activeId.peek() ?? ""));
    addEventListener("keydown", onKey, true);
    await waitUntil(() => !preparing());
    await waitUntil(allListed, ARRIVAL_SECONDS);
    removeEventListener("keydown", onKey, true);
    const opened = openRequest.peek();
    turnedAway ||= opened !== request && !setups.includes(opened!.id);
    turnedAway ||= currentPage.peek() !== page || !!document.querySelector("dialog[open]");
  }
  const error = runs().find((run) => run.error)?.error;
  if (error) toast(messageOf(error), { tone: "danger" });
  if (!turnedAway) show(terminals());
  else if (runs().some((run) => run.terminal)) {
    toast("The set-up has finished.", { action: { label: "Show", run: () => show(terminals()) } });
  }
}
