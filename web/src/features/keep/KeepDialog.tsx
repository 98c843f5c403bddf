/**
 * The dialog that keeps a worktree's work, or the part of it that the user ticks. It commits, and
 * then merges or opens a pull request.
 */
import { useRef, useState } from "preact/hooks";
import { call, LinkError, terminal } from "../../link";
import type { KeepPlan, Kept, Removal, WorktreeReview } from "../../protocol/generated";
import {
  attempt,
  Banner,
  Button,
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
import { isPhone } from "../../workspace/device";
import { textDraft } from "../../workspace/drafts";
import { placeName, type Place } from "../../workspace/grouping";
import { askToResolve, pullRequestOf } from "../../workspace/worktrees";
import { CheckWarning } from "../checks";
import { Difference } from "./Difference";
import { KeepFiles } from "./KeepFiles";
import {
  differing,
  mergeObstacle,
  methodsOf,
  partsToLeaveOut,
  pullRequestText,
  type KeepMethod,
  type LeftOutFiles,
} from "./policy";
import { PullRequestFields } from "./PullRequestFields";
import { isAtWork, loadRemovals, RemovalChoices } from "./removals";
import { useShownReview, type ReviewAddress } from "./useShownReview";
import "./keep.css";

const WIDTH = 680;

/** The review that the user was reading when they asked to keep it. */
export interface ShownReview {
  run?: string;
  into?: string;
  tree?: string;
  /** The method that the dialog starts with, if it is possible. */
  how?: KeepMethod;
}

export async function askKeep(place: Place, seen: ShownReview = {}): Promise<void> {
  const kept = await showDialog<Kept>((close) => <KeepDialog {...{ place, seen, close }} />);
  if (!kept) return;
  const url = kept.pull_request;
  const done = kept.merged_into
    ? `Merged into ${kept.merged_into}.`
    : url
      ? `The work is in pull request #${url.split("/").at(-1)}.`
      : `Committed ${kept.commit.slice(0, 8)}.`;
  const left = kept.left.length ? ` Left changes in ${plural(kept.left.length, "file")}.` : "";
  const removed = kept.removed.length ? ` Removed ${plural(kept.removed.length, "worktree")}.` : "";
  const view = { label: "View", run: () => open(url!, "_blank", "noreferrer") };
  const action = /^https?:\/\//.test(url ?? "") ? view : undefined;
  toast(done + left + removed, { tone: "ok", action });
  const notRemoved = Object.values(kept.not_removed).map((why) => `Not removed: ${why}`);
  for (const warning of [...kept.warnings, ...notRemoved]) {
    toast(messageOf(warning), { tone: "warn", seconds: 15 });
  }
}

interface Props {
  place: Place;
  close: (kept?: Kept) => void;
}

function KeepDialog({ place, seen, close }: Props & { seen: ShownReview }) {
  const { location, worktree: path } = place;
  const [into, setInto] = useState(seen.into);
  const address = { location, path, run: seen.run, into };
  const shown = useShownReview(address, seen.tree);
  const first = useAsync(() => {
    const plan = call("worktree.plan_keep", { location, path, into, choice: { run: seen.run } });
    return Promise.all([plan, loadRemovals(place)]);
  }, []);
  if (first.value && shown.review) {
    const [firstPlan, removals] = first.value;
    const loaded = { address, shown, review: shown.review, firstPlan, removals, setInto };
    return <KeepForm place={place} close={close} how={seen.how} {...loaded} />;
  }
  const retry = () => (first.reload(), shown.retry());
  return (
    <Dialog title={`Keep ${placeName(place)}`} width={WIDTH} onClose={() => close()}>
      <HostPlaceholder location={location} error={first.error ?? shown.error} retry={retry} />
    </Dialog>
  );
}

interface FormProps extends Props {
  address: ReviewAddress;
  shown: ReturnType<typeof useShownReview>;
  review: WorktreeReview;
  firstPlan: KeepPlan;
  how?: KeepMethod;
  removals: Removal[];
  setInto: (branch: string | undefined) => void;
}

function KeepForm(props: FormProps) {
  const { place, close, address, shown, review, firstPlan, removals } = props;
  const { location, path, into, run } = address;
  const [form, field] = useForm(() => ({
    leftOut: new Map() as LeftOutFiles,
    how: null as KeepMethod | null, // The first that is possible, until the user chooses.
    edited: false,
    text: {}, // What the user has changed of a pull request's text.
    squash: firstPlan.only_in_history.length > 0,
    unfinished: false,
    remove: removals.filter((removal) => removal.worktree !== path && !isAtWork(removal)),
  }));
  const draft = textDraft(`keep:${location}:${path}`);
  const leave_out = partsToLeaveOut(review.changes.files, form.leftOut);
  const expected = { expect: review.tree, expect_base: review.changes.comparison.before };
  const choice = { run, ...expected, leave_out, squash: form.squash };
  const planned = useAsync(
    () => call("worktree.plan_keep", { location, path, into, choice }),
    [JSON.stringify(choice), into, review.target, !shown.newer],
  );
  const lastPlan = useRef(firstPlan);
  const plan = (lastPlan.current = planned.value ?? lastPlan.current);
  const existing = pullRequestOf(place);
  const pushedTo = existing?.state === "open" || existing?.state === "draft" ? existing : null;
  const methods = methodsOf(plan, pushedTo?.number);
  const usual = props.how ?? (pushedTo && "pull_request");
  const how = form.how ?? (methods.find(({ value }) => value === usual) ?? methods[0]!).value;
  const suggested = pullRequestText(draft.value || plan.message);
  const pull_request = { ...suggested, ...form.text };
  const opens = how === "pull_request" && !pushedTo;
  const failure = shown.error ?? planned.error;
  const obstacle = failure ? messageOf(failure) : how === "merge" ? mergeObstacle(plan) : null;
  const working = plan.working.some((id) => terminal(id).value?.agent?.state !== "idle");
  const removable = removals.filter(({ worktree }) => worktree !== path || !leave_out.length);
  const remove = form.remove.filter((removal) => removable.includes(removal));
  const mustSquash = plan.squash && !form.squash && !planned.loading;
  const nothing = !plan.files.length || (opens && !pull_request.title.trim());
  // The agent is asked to merge the worktree's base, which is the first plan's target.
  const resolve = !failure && plan.conflicts.length > 0 && plan.into === firstPlan.into && (
    <Button onClick={() => void attempt(askToResolve(place).then(() => close()))}>
      Ask the agent to resolve
    </Button>
  );

  async function keep(): Promise<void> {
    if (!form.unfinished && (await call("review.agents_at_work", { location, path })).length) {
      planned.reload();
      throw new Error("An agent is at work there, so nothing was changed.");
    }
    try {
      const message = draft.value;
      const asked = { location, path, into, how, message, remove, choice };
      close(await call("worktree.keep", { ...asked, ...(opens && { pull_request }) }));
      draft.onValue("");
    } catch (error) {
      planned.reload();
      if (!(error instanceof LinkError && error.cause === "tree_changed")) throw error;
      shown.retry(); // The newer review arrives, and shows the difference.
    }
  }

  return (
    <FormDialog
      title={`Keep ${placeName(place)}`}
      width={WIDTH}
      submitLabel={remove.length ? `Keep, and remove ${remove.length}` : "Keep"}
      submit={keep}
      disabled={
        !shown.ready || !!shown.newer || !!obstacle || nothing || (working && !form.unfinished)
      }
      onClose={() => close()}
    >
      {working && (
        <Banner>
          An agent is still working or asking here, so the work may be unfinished.
          <Checkbox label="Keep it anyway" {...field("unfinished")} />
        </Banner>
      )}
      {shown.newer ? (
        <Difference
          address={address}
          since={shown.tree}
          newer={shown.newer}
          accept={shown.accept}
        />
      ) : review.changes.count ? (
        <div class="field">
          <p class="field-label">
            {plural(review.changes.count, "changed file")}. What you untick stays in the worktree.
          </p>
          <KeepFiles
            label="Files to keep"
            location={location}
            changes={review.changes}
            choice={field("leftOut")}
          />
        </div>
      ) : (
        <Banner tone="accent">There is nothing left to keep.</Banner>
      )}
      {obstacle && !shown.newer && (
        <Banner tone="danger" actions={resolve}>
          {obstacle}
        </Banner>
      )}
      {/* A run in the main checkout has a tree of its own, which no check has seen. */}
      <CheckWarning place={place} tree={review.target ? review.tree : null} />
      <PlanNotes plan={plan} review={review} how={how} />
      <TextArea
        label="Commit message"
        hint={
          plan.uncommitted.length || plan.squash
            ? isPhone.value
              ? undefined
              : "Ctrl+Enter keeps."
            : "All of it is committed already, and those commits keep their messages."
        }
        autofocus={!isPhone.value} // On a phone, the keyboard would cover the files.
        rows={3}
        value={draft.value || (form.edited ? "" : plan.message)}
        placeholder={plan.message}
        onValue={(text) => (draft.onValue(text), field("edited").onValue(true))}
      />
      <div class="keep-options">
        <Select label="Then" options={methods} value={how} onValue={field("how").onValue} />
        {plan.targets.length > 0 && (
          <Select
            label="Base branch"
            options={[
              ...(firstPlan.into ? [] : [{ value: "", label: "None" }]),
              ...plan.targets.map((value) => ({ value, label: value })),
            ]}
            value={into ?? plan.into ?? ""}
            onValue={(branch) => props.setInto(branch || undefined)}
          />
        )}
      </div>
      {opens && (
        <PullRequestFields
          rows={3}
          value={pull_request}
          onValue={(text) => field("text").onValue(differing(text, suggested))}
        />
      )}
      {plan.into && (
        <Checkbox
          label={
            mustSquash
              ? "Squash into one commit. This is needed so that only what you ticked lands."
              : "Squash into one commit"
          }
          value={form.squash || mustSquash}
          onValue={field("squash").onValue}
          disabled={mustSquash}
        />
      )}
      <RemovalChoices own={path} offered={removable} {...field("remove")} />
    </FormDialog>
  );
}

/** What would land, or be mixed in, that the list of files does not show. */
function PlanNotes(props: { plan: KeepPlan; review: WorktreeReview; how: KeepMethod }) {
  const { plan, review, how } = props;
  return (
    <>
      {review.mixed.length > 0 && (
        <Banner>
          The run changed lines that were already uncommitted, so these files hold both changes:{" "}
          {review.mixed.join(", ")}
        </Banner>
      )}
      {plan.conflict_markers.length > 0 && (
        <Banner>These files have conflict markers: {plan.conflict_markers.join(", ")}</Banner>
      )}
      {plan.only_in_history.length > 0 && !plan.squash && (
        <Banner>
          Without a squash, these deleted files land in the history:{" "}
          {plan.only_in_history.join(", ")}
        </Banner>
      )}
      {how === "pull_request" && plan.unpushed_commits > 0 && (
        <Banner>
          The pull request would also hold {plural(plan.unpushed_commits, "commit")} of {plan.into}{" "}
          that you have not pushed, and that this list does not show. Push {plan.into} first.
        </Banner>
      )}
      {how === "merge" && plan.upstream_commits > 0 && (
        <p class="muted">
          {plan.into} also gets {plural(plan.upstream_commits, "commit")} from its copy on the
          remote.
        </p>
      )}
    </>
  );
}
