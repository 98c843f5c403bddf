/** Decisions of the New task dialog. Pure. */
import type { AgentChoice, OfferedCommand, PlannedTask, Task } from "../../protocol/generated";

/** What the user changed about one task in the preview. */
export interface TaskEdit {
  branch?: string;
  /** It waits for the task above it to land. */
  after?: boolean;
}

/** A prompt may hold a list of steps, so only text that is nothing but a list counts. */
export function isOnlyAList(text: string): boolean {
  const unindented = text.split(/\r?\n/).filter((line) => /^\S/.test(line) && !/^#+ /.test(line));
  return unindented.length > 1 && unindented.every((line) => /^([-*+]|\d+[.)]) /.test(line));
}

/** Edits follow a task's text, so they stay with it when lines are added above. */
export function editKeys(tasks: readonly Task[]): string[] {
  const seen = new Map<string, number>();
  return tasks.map(({ prompt }) => {
    seen.set(prompt, (seen.get(prompt) ?? 0) + 1);
    return `${seen.get(prompt)} ${prompt}`;
  });
}

/** `names` are the branches that the tasks get without any edit, by which others may wait. */
export function withEdits(
  tasks: readonly Task[],
  names: readonly string[],
  edits: readonly (TaskEdit | undefined)[],
): Task[] {
  const nameAt = (index: number) => edits[index]?.branch?.trim() || names[index];
  const renamed = (name: string) => nameAt(names.indexOf(name)) ?? name;
  return tasks.map((task, index) => {
    const above = edits[index]?.after && nameAt(index - 1);
    return {
      ...task,
      branch: edits[index]?.branch?.trim() || task.branch,
      after: [...(task.after ?? []).map(renamed), ...(above ? [above] : [])],
    };
  });
}

export function firstProblem(plan: readonly PlannedTask[]): string | null {
  const bad = plan.find(({ problem }) => problem);
  return bad ? `${bad.branch}: ${bad.problem}` : null;
}

/** Drops what this folder does not offer, such as a remembered agent that was uninstalled. */
export function offeredChoices(
  wanted: readonly AgentChoice[],
  offered: readonly OfferedCommand[],
): AgentChoice[] {
  const valid = wanted.flatMap(({ command, model, permission_mode: mode }) => {
    const found = offered.find(({ name }) => name === command);
    if (!found) return [];
    const permission_mode = mode && found.permission_modes.includes(mode) ? mode : null;
    return { command, model: (found.takes_model && model) || null, permission_mode };
  });
  return valid.length || !offered[0] ? valid : [{ command: offered[0].name }];
}
