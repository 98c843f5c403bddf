/** Starts, closes, sleeps and wakes terminals, asking first if work would be lost. */
import { call, LinkError, terminal, terminals } from "../link";
import type { NewTerminal, Terminal, WakeTerminal } from "../protocol/generated";
import { focusedTerminal } from "../terminal";
import { choose, confirm, messageOf, plural, toast } from "../ui";
import { joinWords } from "./commandLine";
import { liveWork, terminalLabel } from "./describe";
import { activeId, activeTerminal, openTerminal } from "./navigation";
import { waitUntil } from "./signals";
import { bufferTyping } from "./typeahead";

/** Kept low because agents that start together compete for the CPU. */
const WAKES_AT_ONCE = 4;
const CALLS_AT_ONCE = 16;
/** How long to wait for a new terminal to be listed, and then for it to take the focus. */
const ARRIVAL_SECONDS = 5;
const STATE_LAG_SECONDS = 1;

/** Waits until a terminal has the keyboard, or the user has gone to another one. */
const waitForFocus = (id: string) =>
  waitUntil(() => focusedTerminal.value === id || activeId.value !== id, ARRIVAL_SECONDS);
const ASK_HOST_MS = 3000;

interface TerminalFailure {
  target: Terminal;
  error: unknown;
}

/** Runs `work` on every target, `atOnce` at a time, and returns the failures. */
async function runOnEach(
  targets: readonly Terminal[],
  work: (id: string) => Promise<unknown>,
  atOnce = CALLS_AT_ONCE,
): Promise<TerminalFailure[]> {
  const failures: TerminalFailure[] = [];
  const queue = targets.values();
  const worker = async () => {
    for (const target of queue) {
      await work(target.id).catch((error: unknown) => failures.push({ target, error }));
    }
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return failures;
}

function reportFailures(failures: readonly TerminalFailure[]): void {
  const [first] = failures;
  if (!first) return;
  const others = failures.length > 1 ? ` (and ${failures.length - 1} more failed)` : "";
  toast(`${terminalLabel(first.target)}: ${messageOf(first.error)}${others}`, { tone: "danger" });
}

/** Names the targets in a message: the label of one, or the count of several. */
export function targetsLabel(targets: readonly Terminal[]): string {
  return targets.length === 1
    ? `“${terminalLabel(targets[0]!)}”`
    : plural(targets.length, "terminal");
}

/**
 * Starts a terminal and opens it. With no `location` or `cwd`, it starts in the active terminal's
 * folder. `place` is called before it opens, to put it into the layout. Throws if it cannot start.
 */
export async function newTerminal(
  options: NewTerminal = {},
  place?: (id: string) => void,
): Promise<string> {
  const active = activeTerminal.value;
  const here =
    options.location || options.cwd ? {} : { location: active?.location, cwd: active?.cwd };
  const release = bufferTyping();
  let id: string | null = null;
  try {
    id = await startWithHomeFallback({ size: active?.size, ...options, ...here });
    // A program that ends at once may be gone before it is ever listed.
    await waitUntil(() => terminal(id!).value, ARRIVAL_SECONDS);
    place?.(id);
    openTerminal(id);
    await waitForFocus(id);
    return id;
  } finally {
    release(id);
  }
}

/**
 * Starts a terminal. A shell that was to start in another terminal's folder starts in the home
 * folder instead if that folder has been deleted.
 */
async function startWithHomeFallback(wanted: NewTerminal): Promise<string> {
  try {
    return (await call("terminal.new", wanted)).authored.id;
  } catch (error) {
    const beside = wanted.cwd && terminals.peek().some(({ cwd }) => cwd === wanted.cwd);
    const gone = error instanceof LinkError && error.cause === "folder_missing";
    if (!beside || !gone || wanted.argv?.length) throw error;
    toast(`${wanted.cwd} cannot be entered, so this starts in your home folder.`, { tone: "warn" });
    return startWithHomeFallback({ ...wanted, cwd: null });
  }
}

/** Like `liveWork`, but also asks the terminal's host, which alone knows of background jobs. */
async function fetchLiveWork(target: Terminal): Promise<string | null> {
  const known = liveWork(target);
  if (known || !target.running) return known;
  const asking = { terminal: target.id };
  return call("terminal.live_work", asking, AbortSignal.timeout(ASK_HOST_MS)).catch(() => null);
}

async function confirmEndingWork(verb: string, targets: readonly Terminal[]): Promise<boolean> {
  const works = await Promise.all(targets.map(fetchLiveWork));
  const items = targets.flatMap((target, at) =>
    works[at] ? `${terminalLabel(target)} — ${works[at]}` : [],
  );
  if (!items.length) return true;
  const title = `${verb} ${targetsLabel(targets)}?`;
  return confirm({
    title,
    message: "This ends work that is under way:",
    items,
    confirmLabel: verb,
    danger: true,
  });
}

/** Returns false if the user declined, or if any of the terminals failed to close. */
export async function closeTerminals(targets: readonly Terminal[]): Promise<boolean> {
  if (!(await confirmEndingWork("Close", targets))) return false;
  const failures = await runOnEach(targets, (id) => call("terminal.close", { terminal: id }));
  reportFailures(failures);
  const closed = targets.filter((one) => !failures.some(({ target }) => target === one));
  const kept = closed.filter(({ lifetime }) => lifetime === "durable");
  const run = async () => {
    reportFailures(await runOnEach(kept, (id) => call("terminal.reopen", { closed: id })));
    openTerminal(kept[0]!.id);
  };
  if (kept.length) {
    toast(`Closed ${targetsLabel(closed)}`, { action: { label: "Reopen", run }, seconds: 6 });
  }
  return !failures.length;
}

/**
 * Types a line into each terminal. An agent gets it as a prompt once it is free, because a plain
 * Enter could answer a question that the agent is asking.
 */
export async function typeInEach(targets: readonly Terminal[], text: string): Promise<void> {
  const type = (id: string) => {
    const agent = terminal(id).peek()?.agent;
    return agent && agent.state !== "exited"
      ? call("agent.prompt", { terminal: id, text })
      : call("terminal.send", { terminal: id, text, keys: ["enter"] });
  };
  reportFailures(await runOnEach(targets, type, targets.length));
}

export async function sleepTerminals(targets: readonly Terminal[]): Promise<void> {
  if (!(await confirmEndingWork("Sleep", targets))) return;
  reportFailures(await runOnEach(targets, (id) => call("terminal.sleep", { terminal: id })));
}

/** Wakes shells and resumable agents at once. Dialogs ask how to start all the others. */
export async function wakeTerminals(
  targets: readonly Terminal[],
  start: WakeTerminal["start"] = "auto",
): Promise<void> {
  const wake = (id: string) => call("terminal.wake", { terminal: id, start });
  const failures = await runOnEach(targets, wake, WAKES_AT_ONCE);
  const needsConfirmation = ({ error }: TerminalFailure) =>
    start === "auto" && error instanceof LinkError && error.code === "confirm";
  reportFailures(failures.filter((failure) => !needsConfirmation(failure)));
  const differs = ({ error }: TerminalFailure) =>
    error instanceof LinkError && error.cause === "wake_differs";
  const asking = failures.filter(needsConfirmation);
  await askAboutDifferences(asking.filter(differs));
  await askHowToStart(asking.filter((failure) => !differs(failure)));
}

/** Wakes a terminal from its own pane. What is typed meanwhile goes to its new program. */
export async function wakeInPane(target: Terminal, start?: WakeTerminal["start"]): Promise<void> {
  const { id } = target;
  const release = bufferTyping();
  const isRunning = () => !!terminal(id).value?.running;
  try {
    await wakeTerminals([target], start);
    // The page may apply the new state a moment after the call's result.
    await waitUntil(isRunning, STATE_LAG_SECONDS);
    if (isRunning()) await waitForFocus(id);
  } finally {
    release(isRunning() ? id : null);
  }
}

/** The host's reason for not waking, without its advice on the command line's flags. */
function wakeRefusal({ error }: TerminalFailure): string {
  return messageOf(error).replace(/; wake it with --.*/s, "");
}

async function askAboutDifferences(failures: readonly TerminalFailure[]): Promise<void> {
  if (!failures.length) return;
  const targets = failures.map(({ target }) => target);
  const answer = await choose<"anyway" | "shell">({
    title: `Resume ${targetsLabel(targets)} with a different set-up?`,
    message:
      "The whole conversation may go to another provider or account. To keep the old ones, " +
      "start a shell and resume the agent in the way that you first started it.",
    items: failures.map((failure) => `${terminalLabel(failure.target)} — ${wakeRefusal(failure)}`),
    choices: [
      { value: "anyway", label: "Resume anyway" },
      { value: "shell", label: "Start a shell", variant: "primary" },
    ],
  });
  if (answer) await wakeTerminals(targets, answer);
}

async function askHowToStart(unconfirmed: readonly TerminalFailure[]): Promise<void> {
  if (!unconfirmed.length) return;
  const rest = unconfirmed.map(({ target }) => target);
  const answer = await choose<"again" | "shell">({
    title: `Start ${targetsLabel(rest)} again?`,
    message: rest.length === 1 ? wakeRefusal(unconfirmed[0]!) : "These cannot simply be resumed:",
    items:
      rest.length === 1
        ? rest.flatMap(({ argv }) => (argv.length ? joinWords(argv) : []))
        : unconfirmed.map((each) => `${terminalLabel(each.target)} — ${wakeRefusal(each)}`),
    choices: [
      { value: "again", label: "Run again" },
      { value: "shell", label: "Start a shell", variant: "primary" },
    ],
  });
  if (answer) await wakeTerminals(rest, answer);
}
