/** Running Commands, such as agents: the action and the menu entries that open the run dialog. */
import { Play } from "lucide-preact";
import { actionEntry } from "../../widgets/ActionButton";
import type { Place } from "../../workspace/grouping";
import { currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu } from "../../workspace/registry";
import { askRun } from "./RunDialog";

const entry = (place: Place) => [{ label: "Run a Command…", icon: Play, run: () => askRun(place) }];

export function installCommands(): void {
  registerAction({
    id: "command.run",
    title: "Run a Command…",
    icon: Play,
    shortcut: "Leader R",
    keywords: "agent prompt start fan out worktrees",
    run: () => askRun(currentPlace.value),
  });
  registerMenu("new", () => [actionEntry("command.run")]);
  registerMenu("worktree", entry);
  registerMenu("project", (project) => entry({ ...project, worktree: project.repo }));
}
