/** The page that lists the hosts and the state of each one's connection. */
import { Plus, Server, Trash2 } from "lucide-preact";
import { collection, terminals } from "../../link";
import type { HostState } from "../../protocol/generated";
import { attempt, Badge, Button, IconButton, messageOf, plural } from "../../ui";
import { hostName } from "../../workspace/derived";
import { connectHost } from "../../workspace/hosts";
import { askAddHost, askRemoveHost } from "./dialogs";

const STATES = {
  connected: ["Connected", "ok"],
  connecting: ["Connecting", "accent"],
  unreachable: ["Unreachable", "danger"],
} as const;

export function Hosts() {
  return (
    <div class="column stack">
      <div class="row">
        <p class="grow muted">
          Terminals on other machines work as local ones do, and run on while you are away.
        </p>
        <Button variant="primary" icon={Plus} onClick={() => void attempt(askAddHost)}>
          Add a host
        </Button>
      </div>
      {[...collection("hosts").value.values()].map((host) => (
        <Host key={host.location} {...host} />
      ))}
    </div>
  );
}

function Host({ location, state, detail, version }: HostState) {
  const [label, tone] = STATES[state];
  const count = terminals.value.filter((each) => each.location === location).length;
  const remote = location !== "local";
  return (
    <div class="box" role="group" aria-label={hostName(location)}>
      <div class="row">
        <Server size={15} class="muted" />
        <b class="truncate">{hostName(location)}</b>
        <Badge tone={tone}>{label}</Badge>
        <span class="grow truncate muted">
          {[plural(count, "terminal"), version].filter(Boolean).join(" · ")}
        </span>
        {remote && state === "unreachable" && (
          <Button onClick={() => void attempt(connectHost(location))}>Connect now</Button>
        )}
        {remote && (
          <IconButton
            icon={Trash2}
            label={`Remove ${location}`}
            onClick={() => void attempt(askRemoveHost(location))}
          />
        )}
      </div>
      {detail && <p class="muted">{messageOf(detail)}</p>}
    </div>
  );
}
