/**
 * The fleet: one row for each task, grouped by what the user must do. Pure. Python's
 * `client/fleet_rows.py` follows the same rules, and the two share test vectors.
 */
import type {
  Invocation,
  PullRequestState,
  Terminal,
  WorktreeState,
} from "../../protocol/generated";
import { terminalLabel } from "../../workspace/describe";
import type { Task } from "../../workspace/grouping";

export const GROUP_TITLES = {
  answer: "Needs an answer",
  review: "To review",
  working: "Working",
  waiting: "Waiting",
  landed: "Landed",
  other: "Other terminals",
};
export type FleetGroup = keyof typeof GROUP_TITLES;

export interface FleetRow extends Task {
  /** Its terminal's id, or its run's if it has none. */
  id: string;
  group: FleetGroup;
  state: string;
  title: string;
  /** Its question, its error, why it waits, or else the start of its last reply. */
  detail: string;
  size: Pick<Invocation, "changed_count" | "insertions" | "deletions"> | undefined;
  pullRequest: PullRequestState | undefined;
  tokens: number;
  startedAt: number;
}

/** Worktrees and pull requests are by `LOCATION:PATH`. */
export interface FleetSources {
  terminals: readonly Terminal[];
  runs: Iterable<Invocation>;
  /** What each terminal asks, in its own words. */
  questions?: ReadonlyMap<string, string>;
  worktrees: ReadonlyMap<string, WorktreeState>;
  pullRequests: ReadonlyMap<string, PullRequestState>;
}

type Pair = Pick<Task, "run" | "terminal">;

const MAX_TITLE_CHARS = 200;
/** The pauses of a queue of prompts that the user did not ask for, and that no other state shows. */
const STUCK = ["ended", "interrupted", "failed"];
const keyOf = ({ location, worktree }: Invocation) => `${location}:${worktree}`;
const queuePosition = ({ run }: FleetRow) => (run?.waiting ? run.position : 0);

/** The oldest is first, and queued tasks are in their order. */
export function fleetRows(sources: FleetSources): FleetRow[] {
  return pairsOf(sources)
    .map((pair) => rowOf(pair, sources))
    .sort((a, b) => queuePosition(a) - queuePosition(b) || a.startedAt - b.startedAt);
}

/** Each run with its terminal, and each other terminal. */
function pairsOf({ terminals, runs, worktrees }: FleetSources): Pair[] {
  const unclaimed = new Map(terminals.map((terminal) => [terminal.id, terminal]));
  const pairs: Pair[] = [];
  const closed: Invocation[] = [];
  for (const run of [...runs].sort((a, b) => b.started_at - a.started_at)) {
    const terminal = unclaimed.get(run.terminal ?? run.setup_terminal ?? "") ?? null;
    const unlaunched =
      !run.worktree && !run.terminal && ["preparing", "failed"].includes(run.outcome);
    if (terminal) unclaimed.delete(terminal.id);
    if (terminal || unlaunched) pairs.push({ run, terminal });
    else closed.push(run);
  }
  // A run whose terminal is closed stays for as long as nothing else stands for its worktree.
  const shown = new Set(pairs.map(({ run }) => keyOf(run!)));
  for (const run of closed) {
    if (run.worktree === run.repo || !worktrees.has(keyOf(run)) || shown.has(keyOf(run))) continue;
    shown.add(keyOf(run));
    pairs.push({ run, terminal: null });
  }
  return [...pairs, ...[...unclaimed.values()].map((terminal) => ({ run: null, terminal }))];
}

function rowOf({ run, terminal }: Pair, sources: FleetSources): FleetRow {
  const { id, location } = (terminal ?? run)!;
  const { repo, worktree, branch } = run ?? terminal!.git ?? {};
  const key = `${location}:${worktree}`;
  // The main checkout holds the user's own work too, so only a run's part of it counts.
  const live = worktree === repo ? undefined : sources.worktrees.get(key);
  const size = live?.tree ? live : (run ?? undefined);
  const pullRequest = sources.pullRequests.get(key);
  const [group, state, reason] = classify({ run, terminal }, pullRequest, !!size?.changed_count);
  const { reply = "", tokens } = terminal?.conversation ?? {};
  return {
    id,
    run,
    terminal,
    place: repo && worktree ? { location, repo, worktree, branch: live?.branch ?? branch } : null,
    group,
    state,
    title: titleOf({ run, terminal }),
    detail: (state === "asking" && sources.questions?.get(id)) || reason || reply,
    size,
    pullRequest,
    tokens: tokens ? tokens.input + tokens.output : 0,
    startedAt: run?.started_at ?? terminal!.created_at,
  };
}

function titleOf({ run, terminal }: Pair): string {
  const prompt = run?.prompt.trim();
  if (prompt && !terminal?.name) return prompt.split("\n", 1)[0]!.slice(0, MAX_TITLE_CHARS);
  return terminal ? terminalLabel(terminal) : run!.command;
}

/** A task's group, its state in a word, and the reason for that state if it has one. */
function classify(
  { run, terminal }: Pair,
  pullRequest: PullRequestState | undefined,
  changed: boolean,
): [FleetGroup, string, (string | null)?] {
  const { agent, conversation } = terminal ?? {};
  if (run?.waiting?.reason === "blocked") return ["answer", "blocked", run.waiting.text];
  if (run?.waiting) return ["waiting", "queued", run.waiting.text];
  if (agent?.state === "waiting") return ["answer", "asking", agent.reason];
  if (agent?.limit) return ["waiting", agent.limit.kind, agent.limit.text];
  if (run?.outcome === "preparing") return ["working", "setting up"];
  if (agent?.state === "working" || run?.outcome === "running") return ["working", "working"];
  if (STUCK.includes(terminal?.queue?.paused ?? ""))
    return ["answer", "paused", "Its queued prompts wait until you resume them"];
  if (run?.kept?.startsWith("merged into")) return ["landed", "merged", run.kept];
  if (!run && !agent && !conversation) return ["other", restingState(terminal)];
  if (pullRequest?.state === "merged") return ["landed", "merged"];
  if (agent?.reason === "error" || run?.outcome === "failed")
    return ["answer", "failed", run?.error];
  if (pullRequest && pullRequest.state !== "closed") {
    const feedback = feedbackOn(pullRequest);
    return feedback ? ["answer", "feedback", feedback] : ["waiting", "pull request"];
  }
  if (agent?.reason === "interrupted")
    return ["review", "interrupted", "Its last turn was interrupted"];
  if (!run && !changed && !conversation?.reply) return ["other", restingState(terminal)];
  return ["review", run?.outcome === "stopped" ? "stopped" : "done"];
}

/** Its failing checks, or else the last comment by someone else. */
function feedbackOn({ failing, comments }: PullRequestState): string {
  if (failing.length) return `Failed: ${failing.map(({ name }) => name).join(", ")}`;
  const last = comments.findLast(({ own }) => !own);
  return last ? `${last.author}: ${last.excerpt}` : "";
}

function restingState(terminal: Terminal | null): string {
  if (terminal?.running) return terminal.agent ? "idle" : "running";
  return terminal?.state === "sleeping" ? "asleep" : "exited";
}

export interface GroupHeading {
  id: FleetGroup;
  rows: FleetRow[];
}
export type FleetLine = FleetRow | GroupHeading;

export const isHeading = (line: FleetLine): line is GroupHeading => "rows" in line;

/** The rows that match every word of the filter, each group under its heading. */
export function fleetLines(rows: readonly FleetRow[], filter: string): FleetLine[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ title, state, detail, group, run, terminal, place }: FleetRow) => {
    const names = [run?.command, terminal?.agent?.name, (terminal ?? run)!.location];
    const text = [title, state, detail, group, place?.repo, (place ?? run)?.branch, ...names];
    return words.every((word) => text.some((each) => each?.toLowerCase().includes(word)));
  };
  const shown = words.length ? rows.filter(matches) : rows;
  return (Object.keys(GROUP_TITLES) as FleetGroup[]).flatMap((id) => {
    const members = shown.filter(({ group }) => group === id);
    return members.length ? [{ id, rows: members }, ...members] : [];
  });
}
