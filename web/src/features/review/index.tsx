/** Reviewing changes: live beside a terminal, and by run. */
import { FileDiff, GitCompareArrows, SendHorizontal } from "lucide-preact";
import { collection } from "../../link";
import { shortcutText } from "../../shortcuts/keys";
import { IconButton } from "../../ui";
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
import { sendComments } from "./comments";
import { LiveChanges } from "./LiveChanges";
import { awaitsReview, batchesOf } from "./policy";
import { Review } from "./Review";

const view = { id: "review", title: "Review", icon: GitCompareArrows };
const runs = () => [...collection("runs").value.values()];
const toReview = () => batchesOf(runs()).filter(awaitsReview).length;
const runIn = (terminal?: string) => runs().find((run) => run.terminal === terminal);

function openReview(terminal = activeTerminal.value?.id): void {
  const run = runIn(terminal);
  openPage("review", run ? { run: run.id } : {});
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
    when: () => [...collection("comments").value.values()].some((drafts) => drafts.length),
    run() {
      const unsent = [...collection("comments").value].filter(([, drafts]) => drafts.length);
      return Promise.all(unsent.map(([terminal]) => sendComments(terminal)));
    },
  });
}

function registerMenus(): void {
  registerMenu("terminal", ({ id }) => [
    !!runIn(id) && { label: "Review its run", icon: view.icon, run: () => openReview(id) },
  ]);
}
