/** The New task dialog: one prompt, a list or GitHub issues, and the agents that work on them. */
import { useState } from "preact/hooks";
import { collection } from "../../link";
import type { Invocation } from "../../protocol/generated";
import {
  Banner,
  baseName,
  Button,
  FormDialog,
  messageOf,
  plural,
  showDialog,
  TabList,
  TextArea,
  TextField,
  useAsync,
  useForm,
} from "../../ui";
import { HostField } from "../../widgets/HostField";
import { homePath } from "../../workspace/derived";
import { isPhone } from "../../workspace/device";
import { textDraft } from "../../workspace/drafts";
import type { Place } from "../../workspace/grouping";
import { activeTerminal } from "../../workspace/navigation";
import { BaseField, FolderField } from "../projects";
import { AgentFields } from "./AgentFields";
import { isOnlyAList } from "./policy";
import { showTasks } from "./showRuns";
import { IssuePicker, ListField, useSettled } from "./sources";
import { choicesOf, loadFolder, planOf, startTasks, type Source, type TaskForm } from "./taskForm";
import { TaskPreview } from "./TaskPreview";
import "./tasks.css";

const SOURCES: { id: Source; title: string }[] = [
  { id: "one", title: "One task" },
  { id: "list", title: "A list" },
  { id: "issues", title: "GitHub issues" },
];
const TYPING_MS = 200;

interface Started {
  runs: Invocation[];
  isList: boolean;
}

interface Props {
  place: Place | null;
  source: Source;
  close: (started?: Started) => void;
}

export async function askTask(place: Place | null, source: Source = "one"): Promise<void> {
  const started = await showDialog<Started>((close) => (
    <TaskDialog {...{ place, source, close }} />
  ));
  if (started) await showTasks(started.runs, started.isList);
}

function blankForm(place: Place | null, source: Source): TaskForm {
  const active = activeTerminal.peek();
  const [project] = collection("projects").peek().values();
  const location = place?.location ?? active?.location ?? project?.location ?? "local";
  const cwd = homePath(location, place?.worktree ?? active?.cwd ?? project?.repo ?? "~");
  const untouched = { worktrees: null, agents: null, base: null };
  return {
    source,
    location,
    cwd,
    branch: "",
    issues: [],
    edits: new Map(),
    copies: "1",
    ...untouched,
  };
}

function TaskDialog({ place, source, close }: Props) {
  const [form, field] = useForm(() => blankForm(place, source));
  const [batch] = useState(() => `${Date.now()}-${Math.random()}`);
  // Not stored, since the task may run in an ephemeral terminal.
  const text = textDraft("run");
  const [cwd, typed] = [useSettled(form.cwd, TYPING_MS), useSettled(text.value, TYPING_MS)];
  const folder = useAsync(() => loadFolder(form.location, cwd), [form.location, cwd]);
  const { isRepository, worktrees, copies, agents, base } = choicesOf(form, folder.value);
  const [branch, edits] = [useSettled(form.branch, TYPING_MS), useSettled(form.edits, TYPING_MS)];
  const plan = useAsync(
    async () => ({ of: form.source, tasks: copies ? await planOf(form, typed, copies) : [] }),
    [form.source, form.location, form.issues, cwd, typed, branch, edits, copies],
  );
  const tasks = plan.value?.of === form.source ? plan.value.tasks : [];
  const isList = form.source !== "one";
  const offer = folder.value?.offer;

  const submit = async () => {
    const runs = await startTasks(form, text.value, batch);
    if (form.source !== "issues") text.onValue("");
    close({ runs, isList });
  };

  return (
    <FormDialog
      title={
        folder.value && isRepository
          ? `New task in ${baseName(folder.value.project.repo)}`
          : "New task"
      }
      width={640}
      submitLabel={submitLabel(isList ? tasks.length : 1, copies)}
      submit={submit}
      onClose={() => close()}
    >
      <TabList label="Source">
        {SOURCES.map(({ id, title }) => (
          <button
            key={id}
            type="button"
            role="tab"
            aria-selected={id === form.source}
            tabIndex={id === form.source ? 0 : -1}
            onClick={() => field("source").onValue(id)}
          >
            {title}
          </button>
        ))}
      </TabList>
      {form.source === "one" && (
        <>
          <TextArea
            autofocus
            label="Prompt"
            hint={isPhone.value ? undefined : "Ctrl+Enter starts it."}
            rows={5}
            {...text}
          />
          {isRepository && isOnlyAList(text.value) && (
            <Banner
              tone="accent"
              actions={
                <Button onClick={() => field("source").onValue("list")}>Split into tasks</Button>
              }
            >
              One agent gets this whole list.
            </Banner>
          )}
          {isRepository && (
            <div class="task-fields">
              <TextField
                label="New worktrees"
                type="number"
                min={0}
                max={50}
                hint="One run in each, to compare. 0 runs it in the folder."
                {...field("worktrees")}
                value={worktrees}
              />
              {copies > 0 && (
                <TextField
                  mono
                  label="Branch"
                  placeholder={tasks[0]?.branch}
                  hint={copies > 1 && "Each run adds its number."}
                  error={tasks[0]?.problem && messageOf(tasks[0].problem)}
                  {...field("branch")}
                />
              )}
            </div>
          )}
        </>
      )}
      {form.source === "list" && <ListField {...text} />}
      {form.source === "issues" && (
        <IssuePicker location={form.location} path={cwd} {...field("issues")} />
      )}
      {isList && !!plan.error && <Banner tone="danger">{messageOf(plan.error)}</Banner>}
      {isList && tasks.length > 0 && (
        <TaskPreview
          plan={tasks}
          edits={form.edits}
          onEdit={(key, edit) => field("edits").onValue(new Map(form.edits).set(key, edit))}
        />
      )}
      {offer?.repo_file?.error && <Banner tone="danger">{offer.repo_file.error}</Banner>}
      {offer && !offer.commands.length && (
        <Banner>No agent was found on the PATH. Add a Command in the settings.</Banner>
      )}
      <AgentFields
        offered={offer?.commands ?? []}
        canMix={copies > 0}
        value={agents}
        onValue={(chosen) => {
          field("agents").onValue(chosen);
          const follows = !isList && chosen.length !== agents.length && copies === agents.length;
          if (follows) field("worktrees").onValue(String(chosen.length));
        }}
      />
      <div class="task-fields">
        <FolderField location={form.location} {...field("cwd")} />
        {copies > 0 && isRepository && (
          <BaseField location={form.location} path={cwd} {...field("base")} value={base} />
        )}
        {isList && (
          <TextField
            label="Runs of each task"
            type="number"
            min={1}
            max={50}
            {...field("copies")}
          />
        )}
      </div>
      <HostField {...field("location")} />
    </FormDialog>
  );
}

function submitLabel(tasks: number, copies: number): string {
  if (tasks === 1 && copies > 1) return `Start ${copies} runs`;
  if (tasks <= 1) return "Start";
  return `Start ${plural(tasks, "task")}${copies > 1 ? `, ${copies} runs each` : ""}`;
}
