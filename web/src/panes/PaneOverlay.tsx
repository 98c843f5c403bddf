/**
 * Says why a terminal takes no input. It floats over the screen, so the terminal keeps its size.
 */
import { CloudOff } from "lucide-preact";
import { useState } from "preact/hooks";
import { collection } from "../link";
import type { HostState, Terminal } from "../protocol/generated";
import { attempt, Button, messageOf, RelativeTime } from "../ui";
import { StatusIcon } from "../widgets/StatusIcon";
import { hostName } from "../workspace/derived";
import { statusOf } from "../workspace/describe";
import { connectHost } from "../workspace/hosts";
import { closeTerminals, wakeInPane } from "../workspace/lifecycle";

const SLEPT_BY = {
  user: "",
  eco: " by Eco",
  stop: " when Moorage stopped",
  reboot: " by a reboot",
};

export function PaneOverlay({ terminal }: { terminal: Terminal }) {
  const [waking, setWaking] = useState(false);
  const host = collection("hosts").value.get(terminal.location);
  if (host && host.state !== "connected") return <Unreachable host={host} />;
  if (terminal.running) return null;
  const asleep = terminal.state === "sleeping";
  const wake = async () => {
    setWaking(true);
    await wakeInPane(terminal, asleep ? "auto" : "again");
    setWaking(false);
  };
  return (
    <div class="pane-mark row" role="status" data-mark={asleep ? "sleeping" : "exited"}>
      <StatusIcon terminal={terminal} />
      <span>
        <b>{statusOf(terminal).text}</b>
        {asleep && terminal.slept_at && (
          <span class="muted">
            {" · "}
            <RelativeTime at={terminal.slept_at} />
            {SLEPT_BY[terminal.slept_by ?? "user"]}
          </span>
        )}
      </span>
      <Button
        variant={asleep ? "primary" : "default"}
        busy={waking}
        title={asleep ? "Wake (Enter)" : undefined}
        onClick={() => void wake()}
      >
        {asleep ? "Wake" : "Run again"}
      </Button>
      {!asleep && <Button onClick={() => void closeTerminals([terminal])}>Close</Button>}
    </div>
  );
}

function Unreachable({ host }: { host: HostState }) {
  const { location, detail, retrying } = host;
  const stopped = host.state === "unreachable" && !retrying;
  return (
    <div
      class="pane-mark row passing"
      role="status"
      data-mark="unreachable"
      title={detail ?? undefined}
    >
      <CloudOff size={14} />
      <span>
        <b>{hostName(location)} is unreachable.</b>{" "}
        {stopped ? messageOf(detail) : "This is the last screen seen. Reconnecting…"}
      </span>
      {stopped && <Button onClick={() => void attempt(connectHost(location))}>Connect</Button>}
    </div>
  );
}
