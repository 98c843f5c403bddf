/** The tasks that a list will start, each with a branch name that can be edited. */
import { CornerLeftUp } from "lucide-preact";
import { useState } from "preact/hooks";
import type { PlannedTask } from "../../protocol/generated";
import { Button, IconButton, messageOf } from "../../ui";
import { editKeys, type TaskEdit } from "./policy";

const ROWS_AT_A_TIME = 100;

interface Props {
  plan: readonly PlannedTask[];
  edits: ReadonlyMap<string, TaskEdit>;
  onEdit: (key: string, edit: TaskEdit) => void;
}

export function TaskPreview({ plan, edits, onEdit }: Props) {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const keys = editKeys(plan.map(({ task }) => task));
  return (
    <ol class="task-preview" aria-label="Tasks to start">
      {plan.slice(0, limit).map(({ task, branch, problem }, index) => {
        const key = keys[index]!;
        const edit = edits.get(key) ?? {};
        const notes = [task.command, task.after?.length && `after ${task.after.join(", ")}`];
        return (
          <li key={key}>
            <span class="truncate" title={task.prompt.slice(0, 2000)}>
              {task.prompt.split("\n", 1)[0]}
            </span>
            <input
              class="input mono"
              aria-label={`Branch of task ${index + 1}`}
              aria-invalid={!!problem}
              autocomplete="off"
              autocapitalize="off"
              spellcheck={false}
              placeholder={branch}
              value={edit.branch ?? branch}
              onInput={(event) => onEdit(key, { ...edit, branch: event.currentTarget.value })}
            />
            <IconButton
              icon={CornerLeftUp}
              label={`Start task ${index + 1} once the one above has landed`}
              disabled={index === 0}
              pressed={!!edit.after}
              onClick={() => onEdit(key, { ...edit, after: !edit.after })}
            />
            {(problem || notes.some(Boolean)) && (
              <span class={problem ? "task-note field-error" : "task-note field-hint"}>
                {problem ? messageOf(problem) : notes.filter(Boolean).join(" · ")}
              </span>
            )}
          </li>
        );
      })}
      {plan.length > limit && (
        <li>
          <Button onClick={() => setLimit(limit + ROWS_AT_A_TIME)}>
            Show more ({plan.length - limit} left)
          </Button>
        </li>
      )}
    </ol>
  );
}
