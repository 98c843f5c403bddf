/** Below a conversation: what its agent is doing, its queue, and a box for the next prompt. */
import { ListPlus, SendHorizontal } from "lucide-preact";
import type { Ref } from "preact";
import { useState } from "preact/hooks";
import { call, reachable } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { attempt, Button, IconButton } from "../../ui";
import { QueuedPrompts } from "../../widgets/QueuedPrompts";
import { Slot } from "../../widgets/Slot";
import { StatusIcon } from "../../widgets/StatusIcon";
import { hostName } from "../../workspace/derived";
import { statusOf } from "../../workspace/describe";
import { isPhone } from "../../workspace/device";
import { textDraft } from "../../workspace/drafts";
import { wakeTerminals } from "../../workspace/lifecycle";

const MAX_ROWS = 8;

interface PromptBoxProps {
  terminal: Terminal;
  fieldRef: Ref<HTMLTextAreaElement>;
  onSent: () => void;
}

export function PromptBox({ terminal, fieldRef, onSent }: PromptBoxProps) {
  const { id, agent, lifetime, location } = terminal;
  const draft = textDraft(`prompt ${id}`, { stored: lifetime === "durable" });
  const [busy, setBusy] = useState(false);
  const asleep = terminal.state === "sleeping";
  const waits = !!terminal.queue || (!asleep && /working|waiting/.test(agent?.state ?? ""));

  async function send(): Promise<void> {
    if (busy || !draft.value.trim()) return;
    setBusy(true);
    if (await attempt(call("queue.add", { terminal: id, text: draft.value }))) {
      draft.onValue("");
      onSent();
      // The host itself wakes only an agent that Eco put to sleep.
      if (asleep && terminal.slept_by !== "eco") await wakeTerminals([terminal]);
    }
    setBusy(false);
  }
  const onKeyDown = (event: KeyboardEvent) => {
    // A phone's keyboard has no Shift+Enter, so there Enter starts a new line.
    const sends = event.ctrlKey || event.metaKey || !(event.shiftKey || isPhone.value);
    if (event.key !== "Enter" || !sends) return;
    event.preventDefault();
    void send();
  };
  const hint = asleep ? "Wake it with a prompt…" : waits ? "Queue a prompt…" : "Next prompt…";
  return (
    <div class="prompt-box">
      <div class="prompt-context">
        {reachable(location) ? (
          <AgentStatus terminal={terminal} />
        ) : (
          <p class="muted" role="status">
            {hostName(location)} cannot be reached. This is what was last read.
          </p>
        )}
        <Slot name="conversation-footer" terminal={terminal} />
        <QueuedPrompts terminal={terminal} />
      </div>
      <div class="prompt-field row">
        <textarea
          ref={fieldRef}
          class="input"
          aria-label="Next prompt"
          placeholder={hint}
          rows={Math.min(MAX_ROWS, draft.value.split("\n").length)}
          readOnly={busy}
          value={draft.value}
          onInput={(event) => draft.onValue(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <IconButton
          icon={waits ? ListPlus : SendHorizontal}
          label={waits ? "Queue the prompt" : "Send the prompt"}
          hint="Enter"
          onClick={() => void send()}
        />
      </div>
    </div>
  );
}

/** An agent that is simply idle needs no words. */
function AgentStatus({ terminal }: { terminal: Terminal }) {
  const { kind, text } = statusOf(terminal);
  if (kind === "idle") return null;
  const gone = terminal.running && (!terminal.agent || terminal.agent.state === "exited");
  return (
    <div class="row muted" role="status">
      <StatusIcon terminal={terminal} />
      <span class="grow truncate">{gone ? "No agent is running here" : text}</span>
      {kind === "sleeping" && <Button onClick={() => void wakeTerminals([terminal])}>Wake</Button>}
    </div>
  );
}
