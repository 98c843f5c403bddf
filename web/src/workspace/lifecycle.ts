/** Starting, closing, sleeping and waking terminals. It asks first where work would be lost. */
import { call, LinkError, terminal, terminals } from "../link";
import type { NewTerminal, Terminal, WakeTerminal } from "../protocol/generated";
import { focusedTerminal } from "../terminal";
import { choose, confirm, messageOf, plural, toast } from "../ui";
import { joinWords } from "./commandLine";
import { liveWork, terminalLabel } from "./describe";
import { activeId, activeTerminal, openTerminal } from "./navigation";
import { until } from "./signals";
import { holdTyping } from "./typeahead";

/** Agents that start together compete for the CPU, and each is slower for it. */
const WAKES_AT_ONCE = 4;
const CALLS_AT_ONCE = 16;
const ARRIVAL_SECONDS = 5;
const ASK_HOST_MS = 3000;

interface Failure {
  target: Terminal;
  error: unknown;
}

async function each(
  targets: readonly Terminal[],
  work: (id: string) => Promise<unknown>,
  atOnce = CALLS_AT_ONCE,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  const queue = targets.values();
  const worker = async () => {
    for (const target of queue) {
      await work(target.id).catch((error: unknown) => failures.push({ target, error }));
    }
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return failures;
}

function report(failures: readonly Failure[]): void {
  const [first] = failures;
  if (!first) return;
  const others = failures.length > 1 ? ` (and ${failures.length - 1} more failed)` : "";
  toast(`${terminalLabel(first.target)}: ${messageOf(first.error)}${others}`, { tone: "danger" });
}

export function named(targets: readonly Terminal[]): string {
  return targets.length === 1
    ? `“${terminalLabel(targets[0]!)}”`
    : plural(targets.length, "terminal");
}

/**
 * Start a terminal and open it. With no `location` or `cwd`, it starts where the active one is.
 * `place` is called first, to put it into the layout. Throws if it cannot start.
 */
export async function newTerminal(
  options: NewTerminal = {},
  place?: (id: string) => void,
): Promise<string> {
  const active = activeTerminal.value;
  const here =
    options.location || options.cwd ? {} : { location: active?.location, cwd: active?.cwd };
  const release = holdTyping();
  let id: string | null = null;
  try {
    id = await launch({ size: active?.size, ...options, ...here });
    // A program that ends at once may be gone before it is ever listed.
    await until(() => terminal(id!).value, ARRIVAL_SECONDS);
    place?.(id);
    openTerminal(id);
    await until(() => focusedTerminal.value === id || activeId.value !== id, ARRIVAL_SECONDS);
    return id;
  } finally {
    release(id);
  }
}

/** A terminal's folder may be deleted under it, and one must still be able to start beside it. */
async function launch(wanted: NewTerminal): Promise<string> {
  try {
    return (await call("terminal.new", wanted)).authored.id;
  } catch (error) {
    const beside = wanted.cwd && terminals.peek().some(({ cwd }) => cwd === wanted.cwd);
    const gone = error instanceof LinkError && error.cause === "folder_missing";
    if (!beside || !gone || wanted.argv?.length) throw error;
    toast(`${wanted.cwd} cannot be entered, so this starts in your home folder.`, { tone: "warn" });
    return launch({ ...wanted, cwd: null });
  }
}

/** Only its host knows of jobs in the background. */
async function workIn(target: Terminal): Promise<string | null> {
  const known = liveWork(target);
  if (known || !target.running) return known;
  const asking = { terminal: target.id };
  return call("terminal.live_work", asking, AbortSignal.timeout(ASK_HOST_MS)).catch(() => null);
}

async function mayEnd(verb: string, targets: readonly Terminal[]): Promise<boolean> {
  const works = await Promise.all(targets.map(workIn));
  const items = targets.flatMap((target, at) =>
    works[at] ? `${terminalLabel(target)} — ${works[at]}` : [],
  );
  if (!items.length) return true;
  const title = `${verb} ${named(targets)}?`;
  return confirm({
    title,
    message: "This ends work that is under way:",
    items,
    confirmLabel: verb,
    danger: true,
  });
}

/** False if the user said no, or if one of them is still open. */
export async function closeTerminals(targets: readonly Terminal[]): Promise<boolean> {
  if (!(await mayEnd("Close", targets))) return false;
  const failures = await each(targets, (id) => call("terminal.close", { terminal: id }));
  report(failures);
  const closed = targets.filter((one) => !failures.some(({ target }) => target === one));
  const kept = closed.filter(({ lifetime }) => lifetime === "durable");
  const run = async () => {
    report(await each(kept, (id) => call("terminal.reopen", { closed: id })));
    openTerminal(kept[0]!.id);
  };
  if (kept.length) {
    toast(`Closed ${named(closed)}`, { action: { label: "Reopen", run }, seconds: 6 });
  }
  return !failures.length;
}

/** An agent gets it as a prompt, once it is free: a bare Enter could answer its question. */
export async function typeInEach(targets: readonly Terminal[], text: string): Promise<void> {
  const type = (id: string) => {
    const agent = terminal(id).peek()?.agent;
    return agent && agent.state !== "exited"
      ? call("agent.prompt", { terminal: id, text })
      : call("terminal.send", { terminal: id, text, keys: ["enter"] });
  };
  report(await each(targets, type, targets.length));
}

export async function sleepTerminals(targets: readonly Terminal[]): Promise<void> {
  if (!(await mayEnd("Sleep", targets))) return;
  report(await each(targets, (id) => call("terminal.sleep", { terminal: id })));
}

/** Shells and resumable agents start at once. For the rest, the user is asked once. */
export async function wakeTerminals(
  targets: readonly Terminal[],
  start: WakeTerminal["start"] = "auto",
): Promise<void> {
  const wake = (id: string) => call("terminal.wake", { terminal: id, start });
  const failures = await each(targets, wake, WAKES_AT_ONCE);
  const asks = ({ error }: Failure) =>
    start === "auto" && error instanceof LinkError && error.code === "confirm";
  report(failures.filter((failure) => !asks(failure)));
  const unsure = failures.filter(asks);
  if (!unsure.length) return;
  const rest = unsure.map(({ target }) => target);
  const answer = await choose<"again" | "shell">({
    title: `Start ${named(rest)} again?`,
    message: rest.length === 1 ? messageOf(unsure[0]!.error) : "These cannot simply be resumed:",
    items: rest.flatMap(({ argv }) => (argv.length ? joinWords(argv) : [])),
    choices: [
      { value: "again", label: "Run again" },
      { value: "shell", label: "Start a shell", variant: "primary" },
    ],
  });
  if (answer) await wakeTerminals(rest, answer);
}
