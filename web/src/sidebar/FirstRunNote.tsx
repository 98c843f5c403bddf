/** Tells a new user that terminal output is stored on disk, until they answer. */
import { HardDrive } from "lucide-preact";
import { call, settings } from "../link";
import { attempt, Button } from "../ui";

export function FirstRunNote() {
  const { workspace, terminal } = settings.value;
  if (!workspace.first_run_note || terminal.lifetime !== "durable") return null;
  const set = (key: string[], value: unknown) => () =>
    void attempt(call("settings.set", { key, value }));
  return (
    <div class="first-run stack" role="note" aria-label="Output is stored">
      <p class="row">
        <HardDrive size={14} />
        <b>Output is stored on disk</b>
      </p>
      <p class="muted">
        That is how terminals come back after a reboot. Ephemeral ones store nothing, and end when
        Moorage stops. You can change this in the settings.
      </p>
      <div class="row">
        <Button onClick={set(["workspace", "first_run_note"], false)}>Got it</Button>
        <Button variant="ghost" onClick={set(["terminal", "lifetime"], "ephemeral")}>
          Use ephemeral
        </Button>
      </div>
    </div>
  );
}
