/** Shows the terminals of runs that were just started: first their set-ups, then their agents. */
import { call, collection, terminal } from "../../link";
import type { Invocation, Terminal } from "../../protocol/generated";
import { attempt, messageOf, toast } from "../../ui";
import { showSideBySide } from "../../workspace/layout/arrange";
import {
  activeId,
  currentPage,
  openPage,
  openRequest,
  openTerminal,
} from "../../workspace/navigation";
import { waitUntil } from "../../workspace/signals";
import { showWarnings } from "../projects";

/** More panes than this in one tab are too small to read. */
const MAX_SIDE_BY_SIDE = 6;
/** How long a terminal that the hub has started may take to be listed on this page. */
const ARRIVAL_SECONDS = 10;

/** A run that only waits for those before it to be started counts as starting. */
const isQueued = ({ waiting }: Invocation) => !!waiting && waiting.reason !== "turn";

function show(all: readonly Terminal[]): void {
  if (all.length > 1 && all.length <= MAX_SIDE_BY_SIDE) showSideBySide(all);
  else if (all[0]) openTerminal(all[0].id);
}

/** A list that is too long to show side by side opens the fleet. */
export async function showTasks(runs: readonly Invocation[], isList: boolean): Promise<void> {
  const queued = runs.filter(isQueued);
  if (isList && (queued.length || runs.length > MAX_SIDE_BY_SIDE)) {
    const failed = runs.filter((run) => run.error).length;
    const summary = `${runs.length - queued.length - failed} started, ${queued.length} queued`;
    toast(failed ? `${summary}, ${failed} failed` : summary, { tone: failed ? "warn" : "ok" });
    openPage("fleet");
    return;
  }
  const startNow = async () =>
    showRuns(await Promise.all(queued.map(({ id }) => call("task.start", { run: id }))));
  if (queued[0]?.waiting) {
    const action = { label: "Start now", run: () => attempt(startNow) };
    toast(`Queued. ${queued[0].waiting.text}.`, { action });
  }
  await showRuns(runs.filter((run) => !isQueued(run)));
}

/** If the user has turned to something else by then, a toast offers the agents instead. */
async function showRuns(started: readonly Invocation[]): Promise<void> {
  const records = collection("runs");
  const runs = () => started.flatMap(({ id }) => records.value.get(id) ?? []);
  const terminalOf = (run: Invocation) => terminal(run.terminal ?? run.setup_terminal ?? "").value;
  const terminals = () => runs().flatMap((run) => terminalOf(run) ?? []);
  const preparing = () => runs().filter((run) => run.outcome === "preparing" && !isQueued(run));
  const allListed = () =>
    runs().length === started.length &&
    runs().every((run) => run.error || isQueued(run) || terminalOf(run));
  /** Waits, and tells whether the user did something outside these runs' terminals meanwhile. */
  const turnsAwayBefore = async (holds: () => boolean) => {
    const own = terminals().map(({ id }) => id);
    const [request, page] = [openRequest.peek(), currentPage.peek()];
    let typed = false;
    const onKey = () => (typed ||= !own.includes(activeId.peek() ?? ""));
    addEventListener("keydown", onKey, true);
    await waitUntil(holds);
    await waitUntil(allListed, ARRIVAL_SECONDS);
    removeEventListener("keydown", onKey, true);
    const opened = openRequest.peek();
    const moved = (opened !== request && !own.includes(opened!.id)) || currentPage.peek() !== page;
    return typed || moved || !!document.querySelector("dialog[open]");
  };

  await waitUntil(() => runs().length === started.length, ARRIVAL_SECONDS);
  let turnedAway = await turnsAwayBefore(() => preparing().every((run) => run.setup_terminal));
  showWarnings(runs().flatMap((run) => run.warnings));
  if (preparing().length) {
    const [setup] = terminals();
    if (setup && !turnedAway) openTerminal(setup.id);
    turnedAway = (await turnsAwayBefore(() => !preparing().length)) || turnedAway;
  }
  const error = runs().find((run) => run.error)?.error;
  if (error) toast(messageOf(error), { tone: "danger" });
  if (!turnedAway) show(terminals());
  else if (runs().some((run) => run.terminal)) {
    toast("The task has started.", { action: { label: "Show", run: () => show(terminals()) } });
  }
}
