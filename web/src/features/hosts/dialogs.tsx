/** Adding a host, and removing one. */
import { LoaderCircle } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, stream, terminals } from "../../link";
import type { ConnectStep } from "../../protocol/generated";
import {
  Checkbox,
  choose,
  FormDialog,
  messageOf,
  plural,
  showDialog,
  TextField,
  toast,
  useForm,
} from "../../ui";
import { untilStreamEnds } from "../../workspace/hosts";
import { newTerminal } from "../../workspace/lifecycle";
import { hostBeingAdded } from "./SshQuestions";

export async function askAddHost(): Promise<void> {
  const name = await showDialog<string>((close) => <AddHost close={close} />);
  if (name) await newTerminal({ location: name });
}

function AddHost({ close }: { close: (name?: string) => void }) {
  const [{ name, ssh, forward_agent }, field] = useForm(() => ({
    name: "",
    ssh: "",
    forward_agent: false,
  }));
  const [step, setStep] = useState<string | null>(null);
  const adding = useRef<{ cancel(): void }>(null);
  const stop = () => {
    adding.current?.cancel();
    hostBeingAdded.value = null;
  };
  useEffect(() => stop, []);
  const add = async () => {
    const host = { name: name.trim(), settings: { ssh: ssh.trim(), forward_agent } };
    const item = ({ text }: ConnectStep) => text && setStep(text);
    hostBeingAdded.value = host.name;
    await untilStreamEnds((handlers) => {
      adding.current = stream("hosts.add", host, { ...handlers, item });
    }).finally(() => setStep(null));
    close(host.name);
  };
  return (
    <FormDialog title="Add a host" submitLabel="Add" submit={add} onClose={() => close()}>
      <TextField label="Name" placeholder="build" required {...field("name")} />
      <TextField
        label="SSH target"
        placeholder={name || "user@machine"}
        hint="What you would give ssh. It needs Python 3.11 or later there, and nothing else."
        mono
        {...field("ssh")}
      />
      <Checkbox label="Forward my SSH agent" {...field("forward_agent")} />
      {step && (
        <p class="row muted" role="status">
          <LoaderCircle size={14} class="spin" />
          {messageOf(step)}
        </p>
      )}
    </FormDialog>
  );
}

export async function askRemoveHost(name: string): Promise<void> {
  const there = terminals.value.filter(({ location }) => location === name);
  const close = await choose({
    title: `Remove ${name}?`,
    message: there.length
      ? `It has ${plural(there.length, "terminal")}. Any left there come back if you add it again.`
      : "Moorage's files stay on that machine.",
    choices: there.length
      ? [
          { value: true, label: "End them", variant: "danger" },
          { value: false, label: "Leave them running", variant: "primary" },
        ]
      : [{ value: false, label: "Remove", variant: "primary" }],
  });
  if (close === undefined) return;
  const left = await call("hosts.remove", { name, close });
  toast(`Removed ${name}.${left ? ` Left running there: ${plural(left, "program")}.` : ""}`);
}
