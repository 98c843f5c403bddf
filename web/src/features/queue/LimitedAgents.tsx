/** On the notice of a limit: the other agents that have reached it, and what happens at the reset. */
import { call, collection, settings, terminal as terminalById } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { attempt, Checkbox } from "../../ui";
import { terminalLabel } from "../../workspace/describe";
import { openTerminal } from "../../workspace/navigation";

const MAX_NAMED = 12;

export function LimitedAgents({ terminal }: { terminal: Terminal }) {
  const notices = [...collection("notices").value.values()];
  const notice = notices.find((each) => each.kind === "limit" && each.terminal === terminal.id);
  if (!notice) return null;
  const named = notice.others.slice(0, MAX_NAMED).flatMap((id) => terminalById(id).value ?? []);
  const limit = terminal.agent?.limit;
  const setContinue = (value: boolean) =>
    void attempt(call("settings.set", { key: ["limits", "continue_at_reset"], value }));
  return (
    <>
      {named.length > 0 && (
        <div class="row limited-agents">
          <span class="muted">Also</span>
          {named.map((other) => (
            <button
              key={other.id}
              type="button"
              class="link-button"
              onClick={() => openTerminal(other.id)}
            >
              {terminalLabel(other)}
            </button>
          ))}
          {notice.others.length > MAX_NAMED && (
            <span class="muted">and {notice.others.length - MAX_NAMED} more</span>
          )}
        </div>
      )}
      {limit?.continues && <p class="muted">It will continue by itself at the reset.</p>}
      {!!limit?.until && !limit.continues && (
        <Checkbox
          label="Continue limited agents at the reset, a few at a time"
          value={settings.value.limits.continue_at_reset}
          onValue={setContinue}
        />
      )}
    </>
  );
}
