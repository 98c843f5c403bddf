/** Describes a terminal in words: its label, its status, and any work that is running in it. */
import type { Limit, Terminal } from "../protocol/generated";
import { now } from "../ui/clock";
import { baseName } from "../ui/format";

const SHELLS = /^-?(a|ba|da|z|k|c|tc|fi|xon|elvi|pw)?sh$|^nu$/;
/** Titles such as `user@machine: ~/folder`. Most prompts set one, and it repeats the sidebar. */
const PROMPT_TITLE = /^[\w.-]+@[\w.-]+:/;
/** The spinner or star that agents put before their titles. */
const TITLE_SPINNER = /^[\u2800-\u28ff\u2700-\u27bf\u25a0-\u25ff·*]+\s+/;
const MAX_LABEL_CHARS = 60;
const DAY_SECONDS = 86_400;

/**
 * Its name, else its agent's task, topic or name, its title, what it runs, or its folder. Python's
 * `terminal_label` follows the same rules, and the two share test vectors.
 */
export function terminalLabel(terminal: Terminal): string {
  const { name, title, topic, agent, running, last_agent_command: lastAgent, cwd } = terminal;
  if (name) return name;
  const task = terminal.intent ? shorten(terminal.intent) : topic;
  if (agent) return task || agent.name;
  if (!running && lastAgent?.[0]) return task || baseName(lastAgent[0]);
  const own = PROMPT_TITLE.test(title) ? "" : title.replace(TITLE_SPINNER, "").trim();
  if (own && !SHELLS.test(own)) return own;
  return programLabel(terminal) || baseName(cwd ?? "shell");
}

/** What runs, where a shell stands for its script. Empty for a shell at its prompt. */
function programLabel(terminal: Terminal): string {
  const program = runningProgram(terminal);
  if (!program || !SHELLS.test(program)) return program ?? "";
  const command = terminal.foreground?.argv.length ? terminal.foreground.argv : terminal.argv;
  const script = command.slice(1).find((word) => !word.startsWith("-")) ?? "";
  return shorten(script.includes(" ") ? script : baseName(script));
}

function shorten(text: string): string {
  const letters = [...text.trim().replace(/\s+/g, " ")];
  if (letters.length > MAX_LABEL_CHARS) letters.splice(MAX_LABEL_CHARS - 1, Infinity, "…");
  return letters.join("");
}

/** What to show beside its label: its intent, or its agent's name if the intent is the label. */
export function besideLabel(terminal: Terminal): string | null {
  const { intent, agent } = terminal;
  return intent && shorten(intent) === terminalLabel(terminal) ? (agent?.name ?? null) : intent;
}

/** A shell's last command, which helps to tell shells apart. Null for an agent. */
export function lastCommand({ agent, last_command }: Terminal): string | null {
  return agent ? null : (last_command?.text ?? null);
}

export type StatusKind =
  | "waiting"
  | "limited"
  | "working"
  | "idle"
  | "unknown"
  | "running"
  | "shell"
  | "done"
  | "failed"
  | "sleeping";

export interface TerminalStatus {
  kind: StatusKind;
  text: string;
}

export function statusOf(terminal: Terminal): TerminalStatus {
  const { agent, exit_code: code } = terminal;
  if (terminal.state === "sleeping") return { kind: "sleeping", text: "Asleep" };
  if (!terminal.running) {
    if (terminal.out_of_memory) return { kind: "failed", text: "Killed: out of memory" };
    if (code === null) return { kind: "unknown", text: "Not running" };
    return code
      ? { kind: "failed", text: `Exited with ${code}` }
      : { kind: "done", text: "Exited" };
  }
  if (agent?.limit) return { kind: "limited", text: limitPhrase(agent.limit, now.value) };
  switch (agent?.state) {
    case "waiting":
      return { kind: "waiting", text: agent.reason ? `Needs you: ${agent.reason}` : "Needs you" };
    case "working":
      return { kind: "working", text: "Working" };
    case "idle":
      return agent.reason === "error"
        ? { kind: "failed", text: "Error" }
        : { kind: "idle", text: "Idle" };
    case "unknown":
      return { kind: "unknown", text: "State unknown" };
  }
  const program = runningProgram(terminal);
  return program
    ? { kind: "running", text: `Running ${program}` }
    : { kind: "shell", text: "Shell" };
}

/** Such as `Limited until 13:03`. Python's `limit_phrase` has the same words. */
export function limitPhrase({ kind, until }: Limit, at: number): string {
  if (kind === "retrying") return "Retrying";
  if (until === null) return "Limited";
  const weekday = Math.abs(until - at) < DAY_SECONDS ? undefined : "short";
  const format = { weekday, hour: "numeric", minute: "2-digit" } as const;
  const when = new Date(until * 1000).toLocaleString(undefined, format);
  return until > at ? `Limited until ${when}` : `Limit reset at ${when}`;
}

/** What runs in the foreground, unless that is only a shell at its prompt. */
function runningProgram({ foreground, argv, pid }: Terminal): string | null {
  const command = foreground?.argv.length ? foreground.argv : argv;
  const name = foreground?.name ?? baseName(argv[0] ?? "sh");
  const loginShell = !argv.length && foreground?.pid === pid && SHELLS.test(name);
  const bareShell = SHELLS.test(name) && command.slice(1).every((word) => word.startsWith("-"));
  return loginShell || bareShell ? null : name;
}

/** The work that closing or sleeping the terminal would interrupt, or null if there is none. */
export function liveWork(terminal: Terminal): string | null {
  const { kind, text } = statusOf(terminal);
  if (!terminal.running) return null;
  if (terminal.agent?.limit?.continues) return text;
  // An idle agent loses nothing if its terminal is durable, because it can be resumed.
  if (terminal.agent?.state === "idle")
    return terminal.lifetime === "ephemeral" ? "Idle, and not stored" : null;
  if (kind === "shell") return terminal.foreground === null && terminal.busy ? "Printing" : null;
  return text;
}
