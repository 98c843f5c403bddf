/** The page that shows each terminal's rung, why it is there, and what it costs. */
import { Activity } from "lucide-preact";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerPage, registerSlot } from "../../workspace/registry";
import { Diagnostics } from "./Diagnostics";
import { MemoryAdvice } from "./MemoryAdvice";

export function installDiagnostics(): void {
  registerPage({ id: "diagnostics", title: "Diagnostics", icon: Activity, component: Diagnostics });
  registerSlot("notice", { id: "memory", component: MemoryAdvice });
  registerAction({
    id: "diagnostics.open",
    title: "Diagnostics",
    icon: Activity,
    keywords: "ladder memory cpu parked rung cost",
    run: () => openPage("diagnostics"),
  });
}
