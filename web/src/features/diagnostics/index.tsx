/** The page that shows each terminal's rung, why it is there, and what it costs. */
import { Activity } from "lucide-preact";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerPage } from "../../workspace/registry";
import { Diagnostics } from "./Diagnostics";

export function installDiagnostics(): void {
  registerPage({ id: "diagnostics", title: "Diagnostics", icon: Activity, component: Diagnostics });
  registerAction({
    id: "diagnostics.open",
    title: "Diagnostics",
    icon: Activity,
    keywords: "ladder memory parked rung cost",
    run: () => openPage("diagnostics"),
  });
}
