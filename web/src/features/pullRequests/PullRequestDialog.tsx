/** A worktree's pull request: how it stands, and the next step. */
import { ArrowUpFromLine, Bot, ExternalLink, GitMerge, Pencil, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../../link";
import type { PullRequestDetails } from "../../protocol/generated";
import {
  Badge,
  Banner,
  Button,
  Dialog,
  IconButton,
  messageOf,
  plural,
  showDialog,
  useAsync,
  type Tone,
} from "../../ui";
import { HostPlaceholder } from "../../widgets/HostPlaceholder";
import type { Place } from "../../workspace/grouping";
import { pullRequestOf } from "../../workspace/worktrees";
import { askKeep } from "../keep";
import { askSendFeedback } from "./FeedbackDialog";
import { describeFeedback, isOpen } from "./policy";
import { addressOf, askCleanUp, askEdit, askMerge, push } from "./steps";

const WIDTH = 680;
const MAX_COMMENTS = 5;
const LOOKS: Record<string, [Tone, string]> = {
  open: ["ok", "Open"],
  draft: ["muted", "Draft"],
  merged: ["accent", "Merged"],
  closed: ["danger", "Closed"],
  passing: ["ok", "Checks pass"],
  failing: ["danger", "Checks fail"],
  pending: ["warn", "Checks are running"],
  approved: ["ok", "Approved"],
  changes_requested: ["danger", "Changes requested"],
  review_required: ["muted", "Needs a review"],
};

export function showPullRequest(place: Place): Promise<void> {
  return showDialog((close) => <PullRequestDialog place={place} close={close} />);
}

function PullRequestDialog({ place, close }: { place: Place; close: () => void }) {
  const followed = JSON.stringify(pullRequestOf(place));
  const read = useAsync(() => call("pull_request.show", addressOf(place)), [followed]);
  const [busy, setBusy] = useState<string | null>(null);
  const [failure, setFailure] = useState<string | null>(null);
  const pr = read.value;
  if (!pr) {
    return (
      <Dialog key="waiting" title="Pull request" width={WIDTH} onClose={close}>
        <HostPlaceholder location={place.location} error={read.error} retry={read.reload} />
      </Dialog>
    );
  }
  /** The props of a button that does `work`. If that gives true, the dialog closes. */
  const step = (name: string, work: () => Promise<unknown>) => ({
    busy: busy === name,
    onClick: () => {
      if (busy) return;
      setBusy(name);
      setFailure(null);
      void work()
        .then((result) => (result === true ? close() : read.reload()))
        .catch((error: unknown) => setFailure(messageOf(error)))
        .finally(() => setBusy(null));
    },
  });
  const markReady = () => call("pull_request.edit", { ...addressOf(pr), draft: false });
  const footer = isOpen(pr) ? (
    <>
      <Button icon={Pencil} autofocus {...step("edit", () => askEdit(pr))}>
        Edit…
      </Button>
      {describeFeedback(pr) && (
        <Button icon={Bot} {...step("feedback", () => askSendFeedback(place))}>
          Send feedback…
        </Button>
      )}
      {pr.state === "draft" ? (
        <Button variant="primary" {...step("ready", markReady)}>
          Mark as ready
        </Button>
      ) : (
        <Button
          variant="primary"
          icon={GitMerge}
          disabled={pr.conflicting}
          {...step("merge", () => askMerge(pr))}
        >
          Merge…
        </Button>
      )}
    </>
  ) : (
    pr.state === "merged" &&
    place.worktree !== place.repo && (
      <Button variant="primary" icon={Trash2} autofocus {...step("clean", () => askCleanUp(pr))}>
        Clean up…
      </Button>
    )
  );
  const keep = () => askKeep(place, { how: "pull_request" });
  return (
    <Dialog title={`Pull request #${pr.number}`} width={WIDTH} onClose={close} footer={footer}>
      <Summary pr={pr} />
      {isOpen(pr) && pr.dirty && (
        <Banner tone="accent" actions={<Button {...step("keep", keep)}>Commit and push…</Button>}>
          The worktree has uncommitted files.
        </Banner>
      )}
      {isOpen(pr) && pr.unpushed > 0 && (
        <Banner
          tone="accent"
          icon={ArrowUpFromLine}
          actions={<Button {...step("push", () => push(place))}>Push</Button>}
        >
          The worktree has {plural(pr.unpushed, "commit")} to push.
        </Banner>
      )}
      {failure && <Banner tone="danger">{failure}</Banner>}
    </Dialog>
  );
}

function Summary({ pr }: { pr: PullRequestDetails }) {
  const looks = [pr.state, ...(isOpen(pr) ? [pr.checks, pr.review] : [])];
  // The URL may come from a remote host, so a `javascript:` one must not be opened.
  const visit = () => /^https?:\/\//.test(pr.url) && open(pr.url, "_blank", "noreferrer");
  return (
    <div class="pull-request-summary stack">
      <div class="row">
        <h3 class="grow">{pr.title}</h3>
        <IconButton icon={ExternalLink} label="Open on GitHub" onClick={visit} />
      </div>
      <div class="row pull-request-facts">
        {looks.map((key) => key && <Badge tone={LOOKS[key]![0]}>{LOOKS[key]![1]}</Badge>)}
        <span class="muted">
          <code>{pr.branch}</code> into <code>{pr.base}</code>
        </span>
      </div>
      {pr.body && (
        <div class="pull-request-body" role="region" aria-label="Description" tabIndex={0}>
          {pr.body}
        </div>
      )}
      {describeFeedback(pr) && (
        <ul class="dialog-items">
          {pr.failing.map(({ id, name }) => (
            <li key={id} class="truncate">
              <b>{name}</b> failed
            </li>
          ))}
          {pr.comments.slice(-MAX_COMMENTS).map(({ id, author, place, excerpt }) => (
            <li key={id} class="truncate">
              <b>{author}</b>
              {place && ` on ${place}`}: {excerpt}
            </li>
          ))}
          {pr.comments.length > MAX_COMMENTS && (
            <li class="muted">
              and {plural(pr.comments.length - MAX_COMMENTS, "earlier comment")}
            </li>
          )}
        </ul>
      )}
      {pr.checks_hidden && <p class="muted">The token that gh uses may not read checks.</p>}
      {pr.conflicting && <Banner tone="danger">It conflicts with {pr.base}.</Banner>}
      {pr.error && <Banner>{messageOf(pr.error)}</Banner>}
    </div>
  );
}
