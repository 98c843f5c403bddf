/** What the empty app offers a new user. */
import { Wrench } from "lucide-preact";
import { collection } from "../../link";
import { currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu, registerSlot } from "../../workspace/registry";
import { FirstSteps } from "./FirstSteps";
import { askScripts } from "./scripts";
import "./welcome.css";

const PROPOSE = "Propose set-up, check and dev commands…";

/** A new user has one project, and no terminal in it yet. */
function currentProject() {
  const [only, other] = collection("projects").value.values();
  return currentPlace.value ?? (other ? undefined : only);
}

export function installWelcome(): void {
  registerSlot("welcome", { id: "first-steps", component: FirstSteps });
  registerMenu("project", (project) => [
    { label: PROPOSE, icon: Wrench, run: () => askScripts(project) },
  ]);
  registerAction({
    id: "project.propose",
    title: PROPOSE,
    icon: Wrench,
    when: () => !!currentProject(),
    run: () => askScripts(currentProject()!),
  });
}
