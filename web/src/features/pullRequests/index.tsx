/** Pull requests: in the review, the inbox, the palette and a worktree's menu. */
import { ArrowUpFromLine, Bot, GitMerge, GitPullRequest } from "lucide-preact";
import { collection } from "../../link";
import type { PullRequestState, Terminal } from "../../protocol/generated";
import { attempt, Banner, Button, IconButton } from "../../ui";
import { PullRequestLink } from "../../widgets/indicators";
import type { Place } from "../../workspace/grouping";
import { currentPlace } from "../../workspace/navigation";
import {
  registerAction,
  registerMenu,
  registerReviewKey,
  registerSlot,
  type ReviewSubject,
} from "../../workspace/registry";
import { pullRequestOf } from "../../workspace/worktrees";
import { askKeep } from "../keep";
import { askSendFeedback } from "./FeedbackDialog";
import { describeFeedback, isOpen } from "./policy";
import { showPullRequest } from "./PullRequestDialog";
import "./pullRequests.css";
import { askCleanUp, push } from "./steps";

const has = (place: Place | null, holds: (pr: PullRequestState) => unknown = () => true) => {
  const pr = place && pullRequestOf(place);
  return !!pr && !!holds(pr);
};

const showOrOpen = (place: Place) =>
  has(place) ? showPullRequest(place) : askKeep(place, { how: "pull_request" });

function ReviewBanner({ place }: ReviewSubject) {
  const pr = pullRequestOf(place);
  const feedback = pr && describeFeedback(pr);
  const cleanable = pr?.state === "merged" && place.worktree !== place.repo;
  if (!pr || !(feedback || cleanable)) return null;
  const read = (
    <Button title="P" onClick={() => void askSendFeedback(place)}>
      Read and send…
    </Button>
  );
  const clean = <Button onClick={() => void attempt(askCleanUp(pr))}>Clean up…</Button>;
  return (
    <div class="worktree-banners">
      {feedback ? (
        <Banner tone={pr.failing.length ? "danger" : "accent"} icon={GitPullRequest} actions={read}>
          #{pr.number} has {feedback}.
        </Banner>
      ) : (
        <Banner tone="ok" icon={GitMerge} actions={clean}>
          #{pr.number} is merged into {pr.base}.
        </Banner>
      )}
    </div>
  );
}

function ReviewLink({ place }: ReviewSubject) {
  const pr = pullRequestOf(place);
  return pr ? <PullRequestLink pr={pr} /> : null;
}

function ReviewButton({ place }: ReviewSubject) {
  const show = () => void showPullRequest(place);
  return has(place) ? (
    <IconButton icon={GitPullRequest} label="Pull request" hint="Shift+P" onClick={show} />
  ) : null;
}

function NoticeButton({ terminal }: { terminal: Terminal }) {
  const notices = [...collection("notices").value.values()];
  const notice = notices.find((each) => each.terminal === terminal.id && each.pull_request);
  const pr = collection("pull_requests").value.get(notice?.pull_request ?? "");
  return pr ? (
    <div class="row">
      <Button icon={Bot} data-choice="p" title="P" onClick={() => void askSendFeedback(pr)}>
        Read and send to the agent…
      </Button>
      <PullRequestLink pr={pr} />
    </div>
  ) : null;
}

export function installPullRequests(): void {
  registerSlot("review-badges", { id: "pull-request", component: ReviewLink });
  registerSlot("review-actions", { id: "pull-request", component: ReviewButton });
  registerSlot("review-banners", { id: "pull-request", component: ReviewBanner });
  registerSlot("notice", { id: "pull-request", component: NoticeButton });
  registerReviewKey({
    id: "feedback",
    key: "p",
    title: "Read the pull request's feedback, and send it",
    run: ({ place }) => askSendFeedback(place),
  });
  registerReviewKey({
    id: "pull-request",
    key: "P",
    title: "Show the pull request, or open one",
    run: ({ place }) => showOrOpen(place),
  });
  registerActions();
  registerMenu("worktree", (place) => [
    has(place) && {
      label: "Its pull request…",
      icon: GitPullRequest,
      run: () => showPullRequest(place),
    },
  ]);
}

function registerActions(): void {
  registerAction({
    id: "pull_request.show",
    title: "Show or open this worktree's pull request…",
    icon: GitPullRequest,
    keywords: "github pr merge edit draft clean up",
    when: () => !!currentPlace.value?.branch,
    run: () => showOrOpen(currentPlace.value!),
  });
  registerAction({
    id: "pull_request.feedback",
    title: "Send the pull request's feedback to the agent…",
    icon: Bot,
    shortcut: "Leader Shift+P",
    keywords: "github pr ci checks comments review",
    when: () => has(currentPlace.value, isOpen),
    run: () => askSendFeedback(currentPlace.value!),
  });
  registerAction({
    id: "pull_request.push",
    title: "Push to the pull request",
    icon: ArrowUpFromLine,
    keywords: "github pr",
    when: () => has(currentPlace.value, isOpen),
    run: () => push(currentPlace.value!),
  });
}
