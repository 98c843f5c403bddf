/** Tasks: the New task dialog, the places that open it, and the task queue. */
import { CircleDot, ListOrdered, ListPlus, Play } from "lucide-preact";
import { shortcutText } from "../../shortcuts/keys";
import { Button } from "../../ui";
import { actionEntry } from "../../widgets/ActionButton";
import type { Place } from "../../workspace/grouping";
import { currentPlace, openPage } from "../../workspace/navigation";
import {
  registerAction,
  registerMenu,
  registerPage,
  registerSlot,
  runAction,
} from "../../workspace/registry";
import { QueueCount, QueuePage } from "./QueuePage";
import { askTask } from "./TaskDialog";

export { askTask };

const entry = (place: Place) => [{ label: "New task…", icon: Play, run: () => askTask(place) }];

function NewTaskButton() {
  const title = shortcutText("command.run");
  return (
    <Button icon={Play} title={title} onClick={() => runAction("command.run")}>
      New task
    </Button>
  );
}

export function installCommands(): void {
  registerAction({
    id: "command.run",
    title: "New task…",
    icon: Play,
    shortcut: "Leader R",
    keywords: "run a command agent prompt start fan out worktrees",
    run: () => askTask(currentPlace.value),
  });
  registerAction({
    id: "task.list",
    title: "Start tasks from a list…",
    icon: ListPlus,
    keywords: "many file markdown",
    run: () => askTask(currentPlace.value, "list"),
  });
  registerAction({
    id: "task.issues",
    title: "Start tasks from GitHub issues…",
    icon: CircleDot,
    run: () => askTask(currentPlace.value, "issues"),
  });
  registerAction({
    id: "task.queue",
    title: "Task queue",
    icon: ListOrdered,
    keywords: "waiting reorder cancel",
    run: () => openPage("queue"),
  });
  registerPage({ id: "queue", title: "Task queue", icon: ListOrdered, component: QueuePage });
  registerMenu("new", () => [actionEntry("command.run")]);
  registerMenu("worktree", entry);
  registerMenu("project", (project) => entry({ ...project, worktree: project.repo }));
  registerSlot("sidebar-footer", { id: "queue", order: 80, component: QueueCount });
  registerSlot("sidebar-footer", { id: "task", order: 90, component: NewTaskButton });
}
