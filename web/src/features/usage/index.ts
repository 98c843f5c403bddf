/** The page that shows what agents have used, and how near they are to their limits. */
import { ChartColumn } from "lucide-preact";
import { openPage } from "../../workspace/navigation";
import { registerAction, registerPage } from "../../workspace/registry";
import { UsagePage } from "./UsagePage";

export function installUsage(): void {
  registerPage({ id: "usage", title: "Usage", icon: ChartColumn, component: UsagePage });
  registerAction({
    id: "usage.open",
    title: "Usage",
    icon: ChartColumn,
    keywords: "tokens cost spend limits quota context",
    run: () => openPage("usage"),
  });
}
