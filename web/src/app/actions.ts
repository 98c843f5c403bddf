/** The frame's own actions: the sidebar, and moving the focus between areas. */
import { PanelLeft } from "lucide-preact";
import { isPhone } from "../workspace/device";
import { focusNextArea, focusSoon } from "../workspace/focus";
import { currentPage, focusActive, sidebarOpen } from "../workspace/navigation";
import { registerAction } from "../workspace/registry";

export function installFrameActions(): void {
  registerAction({
    id: "sidebar.toggle",
    title: "Sidebar",
    keywords: "toggle show hide",
    when: () => !isPhone.value,
    icon: PanelLeft,
    shortcut: "Leader Shift+S",
    run() {
      sidebarOpen.value = !sidebarOpen.value;
      if (!currentPage.value) focusActive();
    },
  });
  registerAction({
    id: "sidebar.focus",
    title: "Focus the sidebar",
    icon: PanelLeft,
    shortcut: "Leader S",
    when: () => !isPhone.value,
    run() {
      sidebarOpen.value = true;
      focusSoon(".sidebar [role=tree]");
    },
  });
  registerAction({
    id: "focus.next_area",
    title: "Focus the next area",
    shortcut: "Leader Tab",
    keywords: "leave terminal keyboard",
    run: focusNextArea,
  });
}
