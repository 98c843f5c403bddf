/** Runs a Command with a prompt, in a folder or fanned out over new worktrees. */
import { call, collection, terminal } from "../../link";
import type { Invocation, OfferedCommand } from "../../protocol/generated";
import {
  Banner,
  FormDialog,
  messageOf,
  Select,
  showDialog,
  TextArea,
  TextField,
  toast,
  useAsync,
  useForm,
} from "../../ui";
import { HostField } from "../../widgets/HostField";
import { joinWords } from "../../workspace/commandLine";
import { homePath } from "../../workspace/derived";
import { textDraft } from "../../workspace/drafts";
import type { Place } from "../../workspace/grouping";
import { showSideBySide } from "../../workspace/layout/arrange";
import { activeTerminal, openTerminal } from "../../workspace/navigation";
import { persistedSignal, waitUntil } from "../../workspace/signals";
import { BaseField, FolderField, withTrust } from "../projects";

const ARRIVAL_SECONDS = 10;
/** More panes than this in one tab are too small to read. */
const MAX_SIDE_BY_SIDE = 6;

const lastCommand = persistedSignal("command", "");

export async function askRun(place: Place | null): Promise<void> {
  const runs = await showDialog<Invocation[]>((close) => <RunForm place={place} close={close} />);
  if (runs) await showRuns(runs);
}

/** Waits for the runs' terminals, and shows them side by side, or else the first of them. */
async function showRuns(started: Invocation[]): Promise<void> {
  const runs = () => started.map((run) => collection("runs").value.get(run.id) ?? run);
  const shownBy = (run: Invocation) => terminal(run.terminal ?? run.setup_terminal ?? "").value;
  await waitUntil(() => runs().every((run) => run.error || shownBy(run)), ARRIVAL_SECONDS);
  const error = runs().find((run) => run.error)?.error;
  if (error) toast(messageOf(error), { tone: "danger" });
  const shown = runs().flatMap((run) => shownBy(run) ?? []);
  const allStarted = runs().every((run) => run.terminal);
  if (allStarted && shown.length > 1 && shown.length <= MAX_SIDE_BY_SIDE) showSideBySide(shown);
  else if (shown[0]) openTerminal(shown[0].id);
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
