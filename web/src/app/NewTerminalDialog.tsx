/** Starts a terminal with a chosen program, folder, host or lifetime. */
import { useState } from "preact/hooks";
import { call, collection, settings } from "../link";
import { Banner, Button, Dialog, messageOf, Select, showDialog, TextField } from "../ui";
import { activeTerminal, openTerminal } from "./navigation";
import { splitWords } from "./words";
import { hostName } from "./workspace";

const LIFETIMES = [
  { value: "durable", label: "Durable: stored on disk, and back after a reboot" },
  { value: "ephemeral", label: "Ephemeral: never stored, and ends with Moorage" },
] as const;

export async function askNewTerminal(): Promise<void> {
  const id = await showDialog<string>((close) => <Form close={close} />);
  if (id) openTerminal(id);
}

function Form({ close }: { close: (id?: string) => void }) {
  const [form, setForm] = useState(() => ({
    command: "",
    name: "",
    cwd: activeTerminal.peek()?.cwd ?? "",
    location: activeTerminal.peek()?.location ?? "local",
    lifetime: settings.peek().terminal.lifetime,
  }));
  const [error, setError] = useState<string | null>(null);
  const [busy, setBusy] = useState(false);
  const field = <K extends keyof typeof form>(key: K) => ({
    value: form[key],
    onValue: (value: (typeof form)[K]) => setForm((last) => ({ ...last, [key]: value })),
  });
  const submit = async () => {
    const { command, name, cwd, ...rest } = form;
    setBusy(true);
    try {
      const given = { argv: splitWords(command), name: name.trim() || null, cwd: cwd || null };
      close((await call("terminal.new", { ...rest, ...given })).authored.id);
    } catch (failure) {
      setError(messageOf(failure));
      setBusy(false);
    }
  };
  const hosts = [...collection("hosts").value.keys()].map((value) => ({
    value,
    label: hostName(value),
  }));
  return (
    <Dialog
      title="New terminal"
      onClose={() => close()}
      onSubmit={() => busy || void submit()}
      footer={
        <>
          <Button onClick={() => close()}>Cancel</Button>
          <Button type="submit" variant="primary" busy={busy}>
            Start
          </Button>
        </>
      }
    >
      {error && <Banner tone="danger">{error}</Banner>}
      <TextField
        label="Program"
        placeholder="Your shell"
        hint="With its arguments. Quotes work; pipes and variables need a shell."
        mono
        {...field("command")}
      />
      {hosts.length > 1 && <Select label="Host" options={hosts} {...field("location")} />}
      <TextField label="Folder" placeholder="Your home folder" mono {...field("cwd")} />
      <TextField label="Name" placeholder="Optional" {...field("name")} />
      <Select label="Lifetime" options={LIFETIMES} {...field("lifetime")} />
    </Dialog>
  );
}
