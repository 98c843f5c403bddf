/** The preview of a local web page. */
import { Globe } from "lucide-preact";
import { activeTerminal } from "../../workspace/navigation";
import { toggleRightPanel } from "../../workspace/panels";
import { registerAction, registerRightPanelTab } from "../../workspace/registry";
import { Preview } from "./Preview";

export function installPreview(): void {
  registerRightPanelTab({
    id: "preview",
    title: "Preview",
    icon: Globe,
    order: 30,
    component: Preview,
  });
  registerAction({
    id: "panel.preview",
    title: "Preview a web page",
    icon: Globe,
    shortcut: "Leader B",
    keywords: "browser localhost port right panel",
    when: () => !!activeTerminal.value,
    run: () => toggleRightPanel(activeTerminal.value!.id, "preview"),
  });
}
