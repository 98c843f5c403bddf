/** What the empty app offers a new user. */
import { Wrench } from "lucide-preact";
import { currentPlace } from "../../workspace/navigation";
import { registerAction, registerMenu, registerSlot } from "../../workspace/registry";
import { FirstSteps } from "./FirstSteps";
import { askScripts } from "./scripts";
import "./welcome.css";

export function installWelcome(): void {
  registerSlot("welcome", { id: "first-steps", component: FirstSteps });
  registerMenu("project", (project) => [
    { label: "Propose its commands…", icon: Wrench, run: () => askScripts(project) },
  ]);
  registerAction({
    id: "project.propose",
    title: "Propose set-up, check and dev commands…",
    icon: Wrench,
    when: () => !!currentPlace.value,
    run: () => askScripts(currentPlace.value!),
  });
}
