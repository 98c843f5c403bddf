/** What the inbox offers under a notice about memory. */
import { Activity, Leaf } from "lucide-preact";
import { call, collection, settings } from "../../link";
import type { Terminal } from "../../protocol/generated";
import { attempt, Button } from "../../ui";
import { openPage } from "../../workspace/navigation";

export function MemoryAdvice({ terminal }: { terminal: Terminal }) {
  const notice = collection("notices").value.get(`memory:${terminal.location}`);
  if (notice?.terminal !== terminal.id) return null;
  const turnOn = () => attempt(call("settings.set", { key: ["eco", "enabled"], value: true }));
  return (
    <div class="row">
      {notice.offers_eco && !settings.value.eco.enabled && (
        <Button icon={Leaf} data-choice="e" onClick={() => void turnOn()}>
          Turn on Eco
        </Button>
      )}
      <Button icon={Activity} onClick={() => openPage("diagnostics")}>
        Show memory
      </Button>
    </div>
  );
}
