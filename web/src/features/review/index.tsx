/** Reviewing changes: live beside a terminal, and by run. */
import { FileDiff, GitCompareArrows, MessageSquare, SendHorizontal } from "lucide-preact";
import { collection } from "../../link";
import { shortcutText } from "../../shortcuts/keys";
import { IconButton, showDialog } from "../../ui";
import type { Place } from "../../workspace/grouping";
import { activeTerminal, openPage } from "../../workspace/navigation";
import { toggleRightPanel } from "../../workspace/panels";
import {
  registerAction,
  registerMenu,
  registerPage,
  registerPhoneTab,
  registerRightPanelTab,
  registerSlot,
} from "../../workspace/registry";
import { hasAgent } from "./agents";
import { AllCommentsDialog, sendComments } from "./commentViews";
import { LiveChanges } from "./LiveChanges";
import { awaitsReview, batchesOf } from "./policy";
import { Review } from "./Review";

const view = { id: "review", title: "Review", icon: GitCompareArrows };
const runs = () => [...collection("runs").value.values()];
const toReview = () => batchesOf(runs()).filter(awaitsReview).length;
const runIn = (terminal?: string) => runs().find((run) => run.terminal === terminal);

const hasComments = () => collection("comments").value.size > 0;

function openWorktree({ location, worktree }: Place): void {
  const here = runs().filter((run) => run.location === location && run.worktree === worktree);
  const run = here.find(({ group }) => group);
  openPage("review", run ? { run: run.id } : { location, worktree });
}

/** Opens the terminal's run, or the worktree that it works in, or else the newest run. */
function openReview(terminal = activeTerminal.value): void {
  const run = terminal && runIn(terminal.id);
  const git = terminal?.git;
  if (run) openPage("review", { run: run.id });
  else if (git && (hasAgent(terminal) || git.worktree !== git.repo || !runs().length)) {
    openWorktree({ location: terminal.location, ...git });
  } else openPage("review");
}

export function installReview(): void {
  registerPage({ ...view, component: Review });
  registerPhoneTab({ ...view, count: toReview, component: () => <Review params={{}} /> });
  registerRightPanelTab({
    id: "changes",
    title: "Changes",
    icon: FileDiff,
    order: 10,
    component: LiveChanges,
  });
  registerSlot("sidebar-header", {
    id: "review",
    order: 20,
    component: () => (
      <IconButton
        icon={view.icon}
        label="Review runs"
        hint={shortcutText("review.open")}
        count={toReview()}
        onClick={() => openReview()}
      />
    ),
  });

  registerActions();
  registerMenus();
}

function registerActions(): void {
  registerAction({
    id: "review.open",
    title: "Review runs",
    icon: view.icon,
    shortcut: "Leader V",
    keywords: "compare diff invocations",
    run: () => openReview(),
  });
  registerAction({
    id: "panel.changes",
    title: "Changes",
    icon: FileDiff,
    shortcut: "Leader D",
    keywords: "diff git right panel",
    when: () => !!activeTerminal.value,
    run: () => toggleRightPanel(activeTerminal.value!.id, "changes"),
  });
  registerAction({
    id: "review.send_comments",
    title: "Send all line comments",
    icon: SendHorizontal,
    when: hasComments,
    run: () => sendComments(collection("comments").value.keys()),
  });
  registerAction({
    id: "review.comments",
    title: "Show unsent line comments",
    icon: MessageSquare,
    when: hasComments,
    run: () => showDialog((close) => <AllCommentsDialog close={close} />),
  });
}

function registerMenus(): void {
  registerMenu("terminal", (terminal) => [
    !!runIn(terminal.id) && {
      label: "Review its run",
      icon: view.icon,
      run: () => openReview(terminal),
    },
  ]);
  registerMenu("worktree", (place) => [
    !!place.branch && { label: "Review its work", icon: view.icon, run: () => openWorktree(place) },
  ]);
}
