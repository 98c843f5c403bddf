/** The dialog that queues prompts for an agent, the ways to open it, and the notice of a limit. */
import { ListOrdered } from "lucide-preact";
import type { Terminal } from "../../protocol/generated";
import { Button, showDialog } from "../../ui";
import { QueueMark } from "../../widgets/QueueMark";
import { activeTerminal } from "../../workspace/navigation";
import { registerAction, registerMenu, registerSlot } from "../../workspace/registry";
import { LimitedAgents } from "./LimitedAgents";
import { QueueDialog } from "./QueueDialog";

const openQueue = ({ id }: Terminal) =>
  showDialog((close) => <QueueDialog id={id} close={close} />);

function takesPrompts({ agent, state, last_agent_command: lastAgent, queue }: Terminal): boolean {
  return !!queue || (state === "sleeping" ? !!lastAgent : !!agent && agent.state !== "exited");
}

export function installQueue(): void {
  registerAction({
    id: "agent.queue",
    title: "Queue a prompt",
    icon: ListOrdered,
    shortcut: "Leader Q",
    keywords: "follow-up next later agent",
    when: () => !!activeTerminal.value && takesPrompts(activeTerminal.value),
    run: () => openQueue(activeTerminal.value!),
  });
  registerMenu("terminal", (terminal) =>
    takesPrompts(terminal)
      ? [{ label: "Queue a prompt…", icon: ListOrdered, run: () => openQueue(terminal) }]
      : [],
  );
  registerSlot("notice", { id: "limit", component: LimitedAgents });
  registerSlot("pane-header", {
    id: "queue",
    component: ({ terminal }) =>
      terminal.queue && (
        <Button variant="ghost" onClick={() => void openQueue(terminal)}>
          <QueueMark queue={terminal.queue} />
        </Button>
      ),
  });
}
