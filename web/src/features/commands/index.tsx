/** Tasks: the New task dialog, the places that open it, and the count of queued ones. */
import { CircleDot, ListPlus, Play } from "lucide-preact";
import { shortcutText } from "../../shortcuts/keys";
import { Button } from "../../ui";
import { actionEntry } from "../../widgets/ActionButton";
import type { Place } from "../../workspace/grouping";
import { currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu, registerSlot, runAction } from "../../workspace/registry";
import { QueueCount } from "./QueueCount";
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
  registerMenu("new", () => [actionEntry("command.run")]);
  registerMenu("worktree", entry);
  registerMenu("project", (project) => entry({ ...project, worktree: project.repo }));
  registerSlot("sidebar-footer", { id: "queue", order: 80, component: QueueCount });
  registerSlot("sidebar-footer", { id: "task", order: 90, component: NewTaskButton });
}
