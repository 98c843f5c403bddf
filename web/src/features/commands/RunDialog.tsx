/** Runs a Command with a prompt, in a folder or fanned out over new worktrees. */
import { call } from "../../link";
import type { Invocation, OfferedCommand } from "../../protocol/generated";
import {
  Banner,
  FormDialog,
  Select,
  showDialog,
  TextArea,
  TextField,
  useAsync,
  useForm,
} from "../../ui";
import { HostField } from "../../widgets/HostField";
import { joinWords } from "../../workspace/commandLine";
import { homePath } from "../../workspace/derived";
import { textDraft } from "../../workspace/drafts";
import type { Place } from "../../workspace/grouping";
import { activeTerminal } from "../../workspace/navigation";
import { persistedSignal } from "../../workspace/signals";
import { BaseField, FolderField, withTrust } from "../projects";
import { showRuns } from "./showRuns";

const lastCommand = persistedSignal("command", "");

export async function askRun(place: Place | null): Promise<void> {
  const runs = await showDialog<Invocation[]>((close) => <RunForm place={place} close={close} />);
  if (runs) await showRuns(runs);
}

function commandLabel({ name, command, trusted }: OfferedCommand): string {
  const about = command.description || joinWords(command.argv ?? []);
  return `${name} — ${about}${trusted ? "" : " (from the repository)"}`;
}

function RunForm({ place, close }: { place: Place | null; close: (runs?: Invocation[]) => void }) {
  const [form, field] = useForm(() => {
    const active = activeTerminal.peek();
    const location = place?.location ?? active?.location ?? "local";
    const cwd = homePath(location, place?.worktree ?? active?.cwd ?? "~");
    return { command: lastCommand.peek(), worktrees: "0", base: "", location, cwd };
  });
  // Not stored, since the Command that is chosen in the end may be an ephemeral one.
  const prompt = textDraft("run");
  const where = { location: form.location, cwd: form.cwd };
  const offer = useAsync(() => call("command.list", where), [form.location, form.cwd]);
  const commands = offer.value?.commands ?? [];
  const pick = (all: OfferedCommand[]) => all.find(({ name }) => name === form.command) ?? all[0];
  const worktrees = Number(form.worktrees);

  const submit = async () => {
    const chosen = pick((offer.value ?? (await call("command.list", where))).commands);
    if (!chosen) throw new Error("There is no Command to run.");
    lastCommand.value = chosen.name;
    const start = () =>
      call("run.start", {
        ...where,
        commands: [chosen.name],
        prompt: prompt.value,
        worktrees,
        base: (worktrees > 0 && form.base.trim()) || null,
        fresh: worktrees > 0,
        wait: false,
      });
    const runs = await withTrust(where, start);
    if (runs) prompt.onValue("");
    close(runs);
  };

  return (
    <FormDialog
      title="Run a Command"
      width={560}
      submitLabel={worktrees > 1 ? `Run ${worktrees} times` : "Run"}
      submit={submit}
      onClose={() => close()}
    >
      <TextArea label="Prompt" hint="Ctrl+Enter runs it." rows={5} {...prompt} />
      <TextField
        label="New worktrees"
        type="number"
        min={0}
        hint="One run in each, to compare. With 0 it runs in the folder itself."
        {...field("worktrees")}
      />
      {offer.value && !commands.length ? (
        <Banner>No agent was found on the PATH. Add a Command in the settings.</Banner>
      ) : (
        <Select
          label="Command"
          error={offer.value?.repo_file?.error}
          options={commands.map((each) => ({ value: each.name, label: commandLabel(each) }))}
          {...field("command")}
          value={pick(commands)?.name ?? ""}
        />
      )}
      {worktrees > 0 && <BaseField location={form.location} path={form.cwd} {...field("base")} />}
      <FolderField location={form.location} {...field("cwd")} />
      <HostField {...field("location")} />
    </FormDialog>
  );
}
