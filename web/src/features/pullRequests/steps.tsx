/** Editing, pushing, merging and cleaning up a pull request, each with the question it needs. */
import { call, LinkError } from "../../link";
import type { PullRequestDetails, PullRequestState } from "../../protocol/generated";
import {
  Banner,
  baseName,
  confirm,
  FormDialog,
  messageOf,
  Select,
  showDialog,
  toast,
  useForm,
} from "../../ui";
import { textDraft } from "../../workspace/drafts";
import type { WorktreeRef } from "../../workspace/worktrees";
import { PullRequestFields } from "../keep";
import { RemovalLosses, showWarnings } from "../projects";
import { METHOD_LABELS } from "./policy";

export const addressOf = ({ location, worktree }: WorktreeRef) => ({ location, path: worktree });

interface FormProps {
  pr: PullRequestDetails;
  close: (changed?: PullRequestDetails) => void;
}

export function askEdit(pr: PullRequestDetails): Promise<PullRequestDetails | undefined> {
  return showDialog<PullRequestDetails>((close) => <EditForm pr={pr} close={close} />);
}

function EditForm({ pr, close }: FormProps) {
  const unsaved = textDraft(`pull-request:${pr.url}`);
  const was = { title: pr.title, body: pr.body, draft: pr.state === "draft" };
  const [form, field] = useForm(() => ({ text: { ...was, body: unsaved.value || pr.body } }));
  const { text } = form;
  // Only what was changed is sent, so that someone's edit of the rest is not undone.
  const changed = <Key extends keyof typeof was>(key: Key) =>
    text[key] === was[key] ? null : text[key];
  const save = async () => {
    const changes = { title: changed("title"), body: changed("body"), draft: changed("draft") };
    close(await call("pull_request.edit", { ...addressOf(pr), ...changes }));
    unsaved.onValue("");
  };
  return (
    <FormDialog
      title={`Edit pull request #${pr.number}`}
      width={680}
      submitLabel="Save"
      submit={save}
      disabled={!text.title.trim()}
      onClose={() => close()}
    >
      <PullRequestFields
        rows={10}
        value={text}
        onValue={(next) => {
          field("text").onValue(next);
          unsaved.onValue(next.body === pr.body ? "" : next.body);
        }}
      />
    </FormDialog>
  );
}

export async function push(
  place: WorktreeRef,
  force = false,
): Promise<PullRequestDetails | undefined> {
  try {
    const pr = await call("pull_request.push", { ...addressOf(place), force });
    const rest = pr.dirty ? " Uncommitted files are not in it." : "";
    toast(`Pushed to #${pr.number}.${rest}`, { tone: "ok" });
    return pr;
  } catch (error) {
    if (!(error instanceof LinkError) || error.code !== "confirm") throw error;
    const question = { title: "Replace the pushed commits?", message: `${messageOf(error)}.` };
    const agreed = await confirm({ ...question, confirmLabel: "Replace them", danger: true });
    return agreed ? push(place, true) : undefined;
  }
}

export async function askMerge(pr: PullRequestDetails): Promise<PullRequestDetails | undefined> {
  const after = await showDialog<PullRequestDetails>((close) => <MergeForm {...{ pr, close }} />);
  if (after && after.state !== "merged") toast(`#${pr.number} is in the merge queue.`);
  return after;
}

function MergeForm({ pr, close }: FormProps) {
  const [form, field] = useForm(() => ({ how: pr.methods[0] ?? "merge" }));
  const doubtful = pr.cautions.length > 0;
  const choice = { expect: pr.head, how: form.how, accepted: pr.cautions };
  return (
    <FormDialog
      title={`Merge #${pr.number} into ${pr.base}`}
      submitLabel={doubtful ? "Merge anyway" : "Merge"}
      submit={async () => close(await call("pull_request.merge", { ...addressOf(pr), ...choice }))}
      onClose={() => close()}
    >
      <p>
        GitHub merges <code>{pr.branch}</code> as it is at <code>{pr.head.slice(0, 8)}</code>.
      </p>
      {doubtful && <Banner>It may not be ready: {pr.cautions.join("; ")}.</Banner>}
      <Select
        label="Method"
        options={pr.methods.map((value) => ({ value, label: METHOD_LABELS[value] }))}
        {...field("how")}
      />
    </FormDialog>
  );
}

/** Resolves with true if the worktree was removed. */
export async function askCleanUp(pr: PullRequestState): Promise<boolean> {
  const confirmed = await call("worktree.check_removal", addressOf(pr));
  const agreed = await confirm({
    title: `Clean up after #${pr.number}?`,
    message: (
      <>
        <p>
          <code>{confirmed.worktree}</code> is deleted. So is the branch <code>{pr.branch}</code>,
          here and on the remote, unless it has commits that were not merged.
        </p>
        <RemovalLosses removal={confirmed} />
      </>
    ),
    confirmLabel: "Clean up",
    danger: true,
  });
  if (!agreed) return false;
  const done = await call("pull_request.clean_up", { ...addressOf(pr), confirmed });
  const deleted = done.deleted.length ? ` Deleted ${done.deleted.join(" and ")}.` : "";
  const saved = done.removed.saved ? " The project's menu can restore its uncommitted files." : "";
  const archived = done.archived ? " Its task is in the archive." : "";
  toast(`Removed ${baseName(pr.worktree)}.${deleted}${archived}${saved}`, { tone: "ok" });
  showWarnings(done.warnings.map(messageOf));
  return true;
}
