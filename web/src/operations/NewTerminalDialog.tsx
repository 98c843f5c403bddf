/** Starts a terminal with a chosen program, folder, host or lifetime. */
import { call, settings } from "../link";
import { FormDialog, Select, showDialog, TextField, useForm } from "../ui";
import { HostField } from "../widgets/HostField";
import { splitWords } from "../workspace/commandLine";
import { activeTerminal, openTerminal } from "../workspace/navigation";

const LIFETIMES = [
  { value: "durable", label: "Durable: stored on disk, and back after a reboot" },
  { value: "ephemeral", label: "Ephemeral: never stored, and ends with Moorage" },
] as const;

export async function askNewTerminal(): Promise<void> {
  const id = await showDialog<string>((close) => <Form close={close} />);
  if (id) openTerminal(id);
}

function Form({ close }: { close: (id?: string) => void }) {
  const [form, field] = useForm(() => ({
    command: "",
    name: "",
    cwd: activeTerminal.peek()?.cwd ?? "",
    location: activeTerminal.peek()?.location ?? "local",
    lifetime: settings.peek().terminal.lifetime,
  }));
  const submit = async () => {
    const { command, name, cwd, ...rest } = form;
    const given = { argv: splitWords(command), name: name.trim() || null, cwd: cwd || null };
    close((await call("terminal.new", { ...rest, ...given })).authored.id);
  };
  return (
    <FormDialog title="New terminal" submitLabel="Start" submit={submit} onClose={() => close()}>
      <TextField
        label="Program"
        placeholder="Your shell"
        hint="With its arguments. Quotes work; pipes and variables need a shell."
        mono
        {...field("command")}
      />
      <HostField {...field("location")} />
      <TextField label="Folder" placeholder="Your home folder" mono {...field("cwd")} />
      <TextField label="Name" placeholder="Optional" {...field("name")} />
      <Select label="Lifetime" options={LIFETIMES} {...field("lifetime")} />
    </FormDialog>
  );
}
