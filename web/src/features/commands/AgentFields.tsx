/** The agents of a task, each with its model and its permission mode. */
import { Plus, X } from "lucide-preact";
import { collection } from "../../link";
import type { AgentChoice, OfferedCommand } from "../../protocol/generated";
import { Button, humanizeName, IconButton, Select } from "../../ui";
import { joinWords } from "../../workspace/commandLine";
import { SuggestionField } from "../projects";

interface Props {
  offered: readonly OfferedCommand[];
  value: AgentChoice[];
  onValue: (agents: AgentChoice[]) => void;
  /** Several agents need a worktree each. */
  canMix: boolean;
}

function commandLabel({ name, command, source, trusted }: OfferedCommand): string {
  if (source === "agent") {
    return collection("known_agents").value.get(name)?.untried ? `${name} — not tried` : name;
  }
  const about = command.description || joinWords(command.argv ?? []);
  return `${name} — ${about}${trusted ? "" : " (from the repository)"}`;
}

export function AgentFields({ offered, value, onValue, canMix }: Props) {
  const unused = offered.find(({ name }) => value.every(({ command }) => command !== name));
  const next = unused ?? offered[0];
  return (
    <>
      {value.map((choice, index) => (
        <div key={index} class="task-fields">
          <AgentRow
            offered={offered}
            choice={choice}
            suffix={index ? ` ${index + 1}` : ""}
            onChoice={(changed) => onValue(value.with(index, changed))}
          />
          {value.length > 1 && (
            <IconButton
              icon={X}
              label={`Remove ${choice.command}`}
              onClick={() => onValue(value.toSpliced(index, 1))}
            />
          )}
        </div>
      ))}
      {canMix && next && (
        <div class="row">
          <Button
            variant="ghost"
            icon={Plus}
            onClick={() => onValue([...value, { command: next.name }])}
          >
            Add an agent
          </Button>
          {value.length > 1 && <span class="field-hint">They take turns at the worktrees.</span>}
        </div>
      )}
    </>
  );
}

interface RowProps {
  offered: readonly OfferedCommand[];
  choice: AgentChoice;
  suffix: string;
  onChoice: (choice: AgentChoice) => void;
}

function AgentRow({ offered, choice, suffix, onChoice }: RowProps) {
  const chosen = offered.find(({ name }) => name === choice.command);
  const modes = (chosen?.permission_modes ?? []).map((value) => ({
    value,
    label: humanizeName(value.replaceAll("-", "_")),
  }));
  return (
    <>
      <Select
        label={`Command${suffix}`}
        options={offered.map((each) => ({ value: each.name, label: commandLabel(each) }))}
        value={choice.command}
        onValue={(command) => onChoice({ command })}
      />
      {chosen?.takes_model && (
        <SuggestionField
          label={`Model${suffix}`}
          placeholder="Default"
          options={chosen.models}
          value={choice.model ?? ""}
          onValue={(model) => onChoice({ ...choice, model: model.trim() })}
        />
      )}
      {modes.length > 0 && (
        <Select
          label={`Permissions${suffix}`}
          options={[{ value: "", label: "Default" }, ...modes]}
          value={choice.permission_mode ?? ""}
          onValue={(permission_mode) => onChoice({ ...choice, permission_mode })}
        />
      )}
    </>
  );
}
