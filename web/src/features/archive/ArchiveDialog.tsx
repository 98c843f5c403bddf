/** Shows what archiving would remove and free, and does exactly that. */
import { useState } from "preact/hooks";
import { call } from "../../link";
import type { Archived, ArchiveItem } from "../../protocol/generated";
import {
  Badge,
  byteSize,
  Checkbox,
  FormDialog,
  messageOf,
  plural,
  showDialog,
  toast,
} from "../../ui";
import { openPage } from "../../workspace/navigation";
import { RemovalLosses } from "../projects";

const freedBy = (items: readonly { freed_bytes: number }[]) =>
  byteSize(items.reduce((sum, item) => sum + item.freed_bytes, 0));

/** `tasks` are ids of terminals or runs. With none, it offers every landed task. */
export async function askArchive(tasks: string[]): Promise<void> {
  const plan = await call("archive.plan", { tasks });
  if (!plan.length) return void toast("No task has landed and is left to clean up.");
  const results = await showDialog<Archived[]>((close) => (
    <ArchiveForm plan={plan} close={close} />
  ));
  if (!results) return;
  const done = results.filter(({ error }) => !error);
  const action = { label: "Show", run: () => openPage("archive") };
  if (done.length)
    toast(`Archived ${plural(done.length, "task")}, and freed ${freedBy(done)}.`, {
      tone: "ok",
      action,
    });
  const [failed, ...more] = results.filter(({ error }) => error);
  if (!failed) return;
  const others = more.length ? ` ${plural(more.length, "other was", "others were")} left too.` : "";
  toast(`“${failed.title}” was left: ${failed.error}.${others}`, { tone: "warn", seconds: 30 });
}

function ArchiveForm({ plan, close }: { plan: ArchiveItem[]; close: (done?: Archived[]) => void }) {
  const [left, setLeft] = useState(() =>
    plan.filter(({ problem, working }) => problem ?? working.length),
  );
  const [deleteBranches, setDeleteBranches] = useState(false);
  const items = plan.filter((item) => !left.includes(item));
  const merged = items.filter(({ branch, branch_merged }) => branch && branch_merged).length;
  const submit = async () => {
    if (!items.length) throw new Error("Tick at least one task.");
    close(await call("archive.add", { items, delete_branches: deleteBranches }));
  };
  return (
    <FormDialog
      title="Archive tasks"
      width={640}
      submitLabel={`Archive ${plural(items.length, "task")}`}
      submit={submit}
      onClose={() => close()}
    >
      <p>
        Their terminals are closed and their worktrees removed, which frees <b>{freedBy(items)}</b>.
        Prompts, conversations, diffs and uncommitted files are kept, and a task can be restored.
      </p>
      {plan.map((item) => (
        <div key={item.task} class="archive-item">
          <div class="row">
            <Checkbox
              label={<span class="truncate">{item.title}</span>}
              disabled={!!item.problem}
              value={!left.includes(item)}
              onValue={(on) =>
                setLeft(on ? left.filter((other) => other !== item) : [...left, item])
              }
            />
            <span class="grow" />
            {item.removal && (
              <Badge tone={item.landed ? "ok" : "warn"}>
                {item.landed ? "Landed" : "Not landed"}
              </Badge>
            )}
            {item.removal && <span class="muted">{byteSize(item.freed_bytes)}</span>}
          </div>
          {[item.problem, ...item.working].map(
            (text) =>
              text && (
                <p key={text} class="field-error">
                  {messageOf(text)}
                </p>
              ),
          )}
          {item.removal && <RemovalLosses removal={item.removal} />}
        </div>
      ))}
      {merged > 0 && (
        <Checkbox
          label={`Also delete ${plural(merged, "merged branch", "merged branches")}`}
          value={deleteBranches}
          onValue={setDeleteBranches}
        />
      )}
    </FormDialog>
  );
}
