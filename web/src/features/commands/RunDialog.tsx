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
import { activeId, activeTerminal, openTerminal } from "../../workspace/navigation";
import { persistedSignal, waitUntil } from "../../workspace/signals";
import { BaseField, FolderField, showWarnings, withTrust } from "../projects";

const ARRIVAL_SECONDS = 10;
const SETUP_SECONDS = 3600;
/** More panes than this in one tab are too small to read. */
const MAX_SIDE_BY_SIDE = 6;

const lastCommand = persistedSignal("command", "");

export async function askRun(place: Place | null): Promise<void> {
  const runs = await showDialog<Invocation[]>((close) => <RunForm place={place} close={close} />);
  if (runs) await showRuns(runs);
}

/** Shows a set-up while it runs, and then the runs' terminals, unless the user has moved on. */
async function showRuns(started: Invocation[]): Promise<void> {
  const runs = () => started.map((run) => collection("runs").value.get(run.id) ?? run);
  const shown = (id: string | null) => terminal(id ?? "").value;
  const launched = (run: Invocation) => !!run.error || !!shown(run.terminal);
  showWarnings(started.flatMap((run) => run.warnings));
  const arrived = (run: Invocation) => launched(run) || !!shown(run.setup_terminal);
  await waitUntil(() => runs().every(arrived), ARRIVAL_SECONDS);
  const setup = runs().find((run) => !launched(run))?.setup_terminal;
  if (setup) {
    openTerminal(setup);
    // A set-up's terminal closes when its run starts, and that is not the user moving on.
    const movedOn = () =>
      activeId.value !== setup &&
      runs().some((run) => run.setup_terminal === setup && run.outcome === "preparing");
    await waitUntil(() => movedOn() || runs().every(launched), SETUP_SECONDS);
    if (!runs().every(launched)) return;
  }
  const error = runs().find((run) => run.error)?.error;
  if (error) toast(messageOf(error), { tone: "danger" });
  const terminals = runs().flatMap((run) => shown(run.terminal ?? run.setup_terminal) ?? []);
  if (terminals.length > 1 && terminals.length <= MAX_SIDE_BY_SIDE) showSideBySide(terminals);
  else if (terminals[0]) openTerminal(terminals[0].id);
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
