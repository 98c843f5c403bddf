/** Turns what the New task dialog holds into tasks, and starts them. */
import { call, collection } from "../../link";
import type {
  AgentChoice,
  CommandList,
  Invocation,
  Issue,
  PlannedTask,
  Project,
  Task,
} from "../../protocol/generated";
import { persistedSignal } from "../../workspace/signals";
import { withTrust } from "../projects";
import { editKeys, firstProblem, offeredChoices, withEdits, type TaskEdit } from "./policy";

export type Source = "one" | "list" | "issues";

/** A field that is null has not been touched, and shows what the project remembers. */
export interface TaskForm {
  source: Source;
  location: string;
  cwd: string;
  branch: string;
  issues: Issue[];
  edits: ReadonlyMap<string, TaskEdit>;
  /** The worktrees for each task of a list. */
  copies: string;
  worktrees: string | null;
  agents: AgentChoice[] | null;
  base: string | null;
}

export interface Folder {
  offer: CommandList;
  project: Project;
}

/** For a project that remembers nothing yet. */
const lastCommand = persistedSignal("command", "");

export async function loadFolder(location: string, cwd: string): Promise<Folder> {
  const [offer, project] = await Promise.all([
    call("command.list", { location, cwd }),
    call("project.show", { location, path: cwd }),
  ]);
  return { offer, project };
}

const keyOf = ({ location, repo }: Project) => `${location}:${repo}`;

/** The choices in force: the user's, or else the remembered ones. */
export function choicesOf(form: TaskForm, folder: Folder | undefined) {
  const last = folder && collection("task_choices").value.get(keyOf(folder.project));
  const isRepository = folder?.project.worktrees.length !== 0;
  const worktrees = isRepository ? (form.worktrees ?? String(last?.worktrees ?? 1)) : "0";
  const count = Math.max(0, Math.floor(Number(form.source === "one" ? worktrees : form.copies)));
  const copies = form.source === "one" ? count || 0 : count || 1;
  const wanted = form.agents ?? last?.agents ?? [{ command: lastCommand.peek() }];
  const agents = offeredChoices(wanted, folder?.offer.commands ?? []);
  return {
    isRepository,
    worktrees,
    // Every agent that was added to a single task gets a worktree.
    copies: form.source === "one" && copies ? Math.max(copies, agents.length) : copies,
    agents: copies ? agents : agents.slice(0, 1),
    base: form.base ?? last?.base ?? "",
    rememberedWorktrees: last?.worktrees ?? 1,
  };
}

async function tasksOf({ source, branch, issues }: TaskForm, text: string): Promise<Task[]> {
  if (source === "one") return [{ prompt: text, branch: branch.trim() || null }];
  return source === "list" ? call("task.parse", { text }) : issues.map(({ task }) => task);
}

export async function planOf(form: TaskForm, text: string, copies: number): Promise<PlannedTask[]> {
  const tasks = await tasksOf(form, text);
  const plan = (some: Task[]) =>
    call("task.plan", { location: form.location, cwd: form.cwd, tasks: some, copies });
  const unedited = await plan(tasks);
  const edits = editKeys(tasks).map((key) => form.edits.get(key));
  if (form.source === "one" || !edits.some(Boolean)) return unedited;
  const names = unedited.map(({ branch }) => branch);
  return plan(withEdits(tasks, names, edits));
}

/** Everything is read afresh, since a quick Ctrl+Enter can come before the preview has loaded. */
export async function startTasks(form: TaskForm, text: string, batch: string) {
  const where = { location: form.location, cwd: form.cwd };
  const folder = await loadFolder(form.location, form.cwd);
  const { agents, copies, rememberedWorktrees, ...choices } = choicesOf(form, folder);
  const [first] = agents;
  if (!first) throw new Error("There is no agent or other Command to run.");
  const base = choices.base.trim() || null;
  let start: () => Promise<Invocation[]>;
  if (copies) {
    const plan = await planOf(form, text, copies);
    const problem = firstProblem(plan);
    if (problem) throw new Error(problem);
    const tasks = plan.map(({ task }) => task);
    const options = { tasks, agents, copies, base, batch, fresh: true, wait: false };
    start = () => call("task.queue", { ...where, ...options });
  } else {
    const { command, ...options } = first;
    start = () => call("run.start", { ...where, ...options, commands: [command], prompt: text });
  }
  const runs = await withTrust(where, start);
  lastCommand.value = first.command;
  const worktrees = form.source === "one" ? copies : rememberedWorktrees;
  const remembered = { project: keyOf(folder.project), choices: { agents, worktrees, base } };
  call("task.remember", remembered).catch(() => {});
  return runs;
}
