/**
 * The dialog that keeps a worktree's work: it commits, merges or opens a pull request, and can
 * remove the other worktrees of the same fan-out.
 */
import { call, collection } from "../../link";
import type { Invocation, KeepPlan, KeepWorktree, Kept, Removal } from "../../protocol/generated";
import {
  Banner,
  baseName,
  Checkbox,
  Dialog,
  FormDialog,
  messageOf,
  plural,
  Select,
  showDialog,
  TextArea,
  toast,
  useAsync,
  useForm,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import { placeName, type Place } from "../../workspace/grouping";
import { RemovalLosses } from "../projects";

type How = NonNullable<KeepWorktree["how"]>;

interface KeepOptions {
  plan: KeepPlan;
  run: Invocation | undefined;
  /** What removing each worktree of the fan-out would lose, this one included. */
  removals: Removal[];
}

async function loadKeepOptions({ location, repo, worktree }: Place): Promise<KeepOptions> {
  const isHere = (run: Invocation) => run.location === location && run.worktree === worktree;
  const runs = [...collection("runs").peek().values()];
  const group = runs.find((run) => isHere(run) && run.group)?.group;
  const siblings = runs.flatMap((run) => (group && run.group === group && run.worktree) || []);
  const linked = [...new Set([...siblings, worktree])].filter((path) => path !== repo);
  const [plan, checked] = await Promise.all([
    call("worktree.plan_keep", { location, path: worktree }),
    // A worktree whose check fails is left out. Usually it has been removed already.
    Promise.allSettled(linked.map((path) => call("worktree.check_removal", { location, path }))),
  ]);
  const removals = checked.flatMap((one) => (one.status === "fulfilled" ? one.value : []));
  return { plan, run: runs.find(isHere), removals };
}

/** The review that the user was reading when they asked to keep it. */
export interface ShownReview {
  run?: string;
  into?: string;
  tree?: string;
}

export async function askKeep(place: Place, _shown: ShownReview = {}): Promise<void> {
  const kept = await showDialog<Kept>((close) => <KeepDialog place={place} close={close} />);
  if (!kept) return;
  const url = kept.pull_request;
  const done = kept.merged_into
    ? `Merged into ${kept.merged_into}.`
    : url
      ? "Opened a pull request."
      : `Committed ${kept.commit.slice(0, 8)}.`;
  const removed = kept.removed.length ? ` Removed ${plural(kept.removed.length, "worktree")}.` : "";
  const view = { label: "View", run: () => open(url!, "_blank", "noreferrer") };
  toast(done + removed, { tone: "ok", action: /^https?:\/\//.test(url ?? "") ? view : undefined });
  for (const why of Object.values(kept.not_removed)) {
    toast(`Not removed: ${messageOf(why)}`, { tone: "warn", seconds: 15 });
  }
}

interface Props {
  place: Place;
  close: (kept?: Kept) => void;
}

function KeepDialog({ place, close }: Props) {
  const { value, error, reload } = useAsync(() => loadKeepOptions(place), []);
  if (value) return <KeepForm place={place} close={close} {...value} />;
  return (
    <Dialog title={`Keep ${placeName(place)}`} width={560} onClose={() => close()}>
      <HostPlaceholder location={place.location} error={error} retry={reload} />
    </Dialog>
  );
}

function choicesOf({ branch, into, pull_request }: KeepPlan): { value: How; label: string }[] {
  const mergeable = !!into && into !== branch;
  const all: [How, string, boolean][] = [
    ["merge", `Commit, and merge into ${into}`, mergeable],
    ["pull_request", "Commit, push, and open a pull request", mergeable && pull_request],
    ["commit", "Only commit", true],
  ];
  return all.filter(([, , possible]) => possible).map(([value, label]) => ({ value, label }));
}

function mergeObstacle({ conflicts, in_the_way, into }: KeepPlan): string | null {
  if (conflicts.length) return `These files conflict with ${into}: ${conflicts.join(", ")}`;
  if (!in_the_way.length) return null;
  return `These files are not committed where ${into} is checked out: ${in_the_way.join(", ")}`;
}

function KeepForm({ place, close, plan, run, removals }: Props & KeepOptions) {
  const choices = choicesOf(plan);
  const isOwn = ({ worktree }: Removal) => worktree === place.worktree;
  const [form, field] = useForm(() => ({
    message: run ? run.prompt.trim().split("\n")[0] || run.command : "",
    how: choices[0]!.value,
    remove: removals.filter((removal) => !isOwn(removal)),
  }));
  const obstacle = form.how === "merge" ? mergeObstacle(plan) : null;
  const choose = (removal: Removal) => (wanted: boolean) =>
    field("remove").onValue(
      removals.filter((each) => (each === removal ? wanted : form.remove.includes(each))),
    );
  const keep = () =>
    call("worktree.keep", { location: place.location, path: place.worktree, ...form });
  return (
    <FormDialog
      title={`Keep ${placeName(place)}`}
      width={560}
      submitLabel={form.remove.length ? `Keep, and remove ${form.remove.length}` : "Keep"}
      submit={async () => close(await keep())}
      disabled={!!obstacle}
      onClose={() => close()}
    >
      <TextArea
        label="Commit message"
        hint={`For ${plural(plan.uncommitted.length, "uncommitted file")}. Ctrl+Enter confirms.`}
        required={plan.uncommitted.length > 0}
        rows={2}
        {...field("message")}
      />
      <Select label="Then" options={choices} {...field("how")} />
      {obstacle && <Banner tone="danger">{obstacle}</Banner>}
      {removals.length > 0 && (
        <div role="group" aria-label="Worktrees to remove">
          <p class="field-label">Remove these worktrees afterwards. Their branches stay.</p>
          {removals.map((removal) => (
            <div key={removal.worktree}>
              <Checkbox
                label={isOwn(removal) ? "This one" : (removal.branch ?? baseName(removal.worktree))}
                value={form.remove.includes(removal)}
                onValue={choose(removal)}
              />
              {form.remove.includes(removal) && (
                <RemovalLosses removal={isOwn(removal) ? { ...removal, changed: [] } : removal} />
              )}
            </div>
          ))}
        </div>
      )}
    </FormDialog>
  );
}
