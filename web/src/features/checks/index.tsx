/** Checks: their results in the review, the sidebar and the inbox, with the output a click away. */
import { Bot, FlaskConical, ScrollText } from "lucide-preact";
import type { Terminal } from "../../protocol/generated";
import { attempt, Banner, Button, IconButton } from "../../ui";
import { checkOf, checkStatus, describeCheck, type CheckPlace } from "../../workspace/checks";
import { currentPlace } from "../../workspace/navigation";
import {
  registerAction,
  registerMenu,
  registerReviewKey,
  registerSlot,
  type ReviewSubject,
} from "../../workspace/registry";
import { runCheck, sendFailure } from "./actions";
import { CheckBadge as Badge } from "./CheckBadge";
import { showCheck } from "./CheckDialog";
import "./checks.css";

// What other features may use.
export { sendFailure, showCheck };

/** The result of a worktree's check, if it has one. A click shows the output. */
export function CheckBadge(props: { place: CheckPlace; tree?: string | null; compact?: boolean }) {
  return <Badge {...props} open={showCheck} />;
}

export function canSendFailure(place: CheckPlace | null): boolean {
  const check = place && checkOf(place);
  return !!check && check.state === "failing" && !check.sent_to;
}

function NoticeLine({ terminal: { location, git } }: { terminal: Terminal }) {
  const place = git && { location, worktree: git.worktree };
  if (!place || !checkOf(place)) return null;
  return (
    <div class="row">
      <span class="muted">Check</span>
      <CheckBadge place={place} />
      {canSendFailure(place) && (
        <Button guarded data-choice="f" title="F" onClick={() => void attempt(sendFailure(place))}>
          Send the failure to the agent
        </Button>
      )}
    </div>
  );
}

/** A warning that the files on screen have failed their check, or have not been checked. */
export function CheckWarning({ place, tree }: { place: CheckPlace; tree: string | null }) {
  const check = checkOf(place);
  const status = check && checkStatus(check, tree);
  if (!check || status === "passing") return null;
  const output = <Button onClick={() => void showCheck(place)}>Output</Button>;
  return (
    <Banner tone={status === "failing" ? "danger" : "warn"} actions={output}>
      <span class="check-summary">{describeCheck(check, status)}</span>
    </Banner>
  );
}

/** A run in the main checkout is reviewed without the other work there, but is checked with it. */
function treeOf({ place, run, tree }: ReviewSubject): string | null {
  return run && place.worktree === place.repo ? null : tree;
}

function ReviewBanner(subject: ReviewSubject) {
  const { place, agent } = subject;
  const check = checkOf(place);
  const status = check && checkStatus(check, treeOf(subject));
  if (!check || (status !== "failing" && status !== "untrusted")) return null;
  const failing = status === "failing";
  const actions = failing ? (
    <span class="row">
      <Button title="C" onClick={() => void showCheck(place)}>
        Output
      </Button>
      {agent && (
        <Button
          title="F"
          disabled={!!check.sent_to}
          onClick={() => void attempt(sendFailure(place))}
        >
          {check.sent_to ? "Sent to the agent" : "Send to the agent"}
        </Button>
      )}
    </span>
  ) : (
    <Button onClick={() => void attempt(runCheck(place))}>Trust and run…</Button>
  );
  return (
    <div class="check-banner">
      <Banner tone={failing ? "danger" : "warn"} actions={actions}>
        <span class="check-summary">{describeCheck(check, status)}</span>
      </Banner>
    </div>
  );
}

/** Whether the files on screen have a result, or are about to get one. */
function isChecked(subject: ReviewSubject): boolean {
  const [check, tree] = [checkOf(subject.place), treeOf(subject)];
  return !!check && ["running", "passing", "failing"].includes(checkStatus(check, tree));
}

function ReviewBadge(subject: ReviewSubject) {
  const run = () => void attempt(runCheck(subject.place));
  return checkOf(subject.place) ? (
    <CheckBadge place={subject.place} tree={treeOf(subject)} />
  ) : (
    <IconButton icon={FlaskConical} label="Run the check" hint="C" onClick={run} />
  );
}

export function installChecks(): void {
  registerSlot("worktree-row", {
    id: "check",
    order: 10,
    component: ({ place }) => <CheckBadge place={place} compact />,
  });
  registerSlot("review-badges", { id: "check", order: 10, component: ReviewBadge });
  registerSlot("review-banners", { id: "check", order: 10, component: ReviewBanner });
  registerSlot("notice", { id: "check", component: NoticeLine });
  registerReviewKey({
    id: "check",
    key: "c",
    title: "Run the check, or show its output",
    run: (subject) => attempt<unknown>((isChecked(subject) ? showCheck : runCheck)(subject.place)),
  });
  registerReviewKey({
    id: "send-failure",
    key: "f",
    title: "Send the failed check to the agent",
    run: ({ place }) => attempt(sendFailure(place)),
  });
  registerActions();
  registerMenu("worktree", (place) => [
    !!place.branch && { label: "Run its check", icon: FlaskConical, run: () => runCheck(place) },
    !!checkOf(place) && { label: "Show its check", icon: ScrollText, run: () => showCheck(place) },
  ]);
}

function registerActions(): void {
  registerAction({
    id: "check.run",
    title: "Run this worktree's check",
    icon: FlaskConical,
    keywords: "tests",
    when: () => !!currentPlace.value?.branch,
    run: async (place = currentPlace.value!) => (await runCheck(place)) && showCheck(place),
  });
  registerAction({
    id: "check.show",
    title: "Show the check's output",
    icon: ScrollText,
    keywords: "tests log",
    when: () => !!currentPlace.value && !!checkOf(currentPlace.value),
    run: () => showCheck(currentPlace.value!),
  });
  registerAction({
    id: "check.send",
    title: "Send the failed check to the agent",
    icon: Bot,
    keywords: "tests fix failure",
    when: () => canSendFailure(currentPlace.value),
    run: () => sendFailure(currentPlace.value!),
  });
}
