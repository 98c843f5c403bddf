/** Changes the fields that a user sets on a terminal, such as its name and intent. */
import { call } from "../link";
import type { Terminal, UpdateTerminal } from "../protocol/generated";
import { attempt, prompt } from "../ui";
import { terminalLabel } from "./describe";

/** Returns false, after showing a toast, if the change failed. */
export async function updateTerminal(
  id: string,
  change: Omit<UpdateTerminal, "terminal">,
): Promise<boolean> {
  return !!(await attempt(call("terminal.update", { terminal: id, ...change })));
}

export function askName(target: Terminal): Promise<unknown> {
  return prompt({
    title: "Rename terminal",
    label: "Name",
    value: target.name ?? "",
    placeholder: terminalLabel({ ...target, name: null }),
    hint: "The command line takes it in place of the id. With none, the program's title shows.",
    submit: (name) => call("terminal.update", { terminal: target.id, name: name.trim() || null }),
  });
}

export function askIntent(targets: readonly Terminal[]): Promise<unknown> {
  const set = ({ id }: Terminal, intent: string) =>
    call("terminal.update", { terminal: id, intent: intent.trim() || null });
  return prompt({
    title: "Set intent",
    label: "Intent",
    value: targets[0]?.intent ?? "",
    hint: "A line on what the work is for. It shows in the sidebar.",
    submit: (intent) => Promise.all(targets.map((target) => set(target, intent))),
  });
}
